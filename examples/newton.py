"""Finds a root of each of a batch of polynomials to 1,000 digits, by Newton's method.

Each polynomial leaves the loop when its own step has become small. Run it as `python examples/newton.py`.
"""

import numpy as np
from numpy.typing import ArrayLike

import bigfix as bf

MOST_STEPS = 60

State = tuple[bf.Array, bf.Array, bf.Array]  # x, whether it still moves, and the steps so far


@bf.fuse
def newton(coefficients: tuple[bf.Array, ...], x: bf.Array, tolerance: bf.Array) -> tuple[bf.Array, bf.Array]:
    """Returns a root near x, and the steps that it took. The highest power's coefficient comes first."""

    def step(state: State) -> State:
        x, _, steps = state
        value = coefficients[0]
        slope: bf.Array | int = 0
        for coefficient in coefficients[1:]:  # Horner's rule, for the polynomial and its derivative
            value, slope = value * x + coefficient, slope * x + value
        change = value / slope
        return x - change, abs(change) > tolerance, steps + 1

    root, _, steps = bf.while_loop(lambda state: state[1] & (state[2] < MOST_STEPS), step, (x, True, 0))
    return root, steps


def solve(coefficients: ArrayLike, start: float, digits: int) -> tuple[bf.Array, bf.Array]:
    """Finds a root for each row of `coefficients`. A root is marked where a step met a zero slope."""
    x = bf.array(start, digits=digits + 10)
    roots, steps = newton(tuple(np.transpose(coefficients)), x, f"1e-{digits + 5}")
    return roots, steps


def main() -> None:
    # x**5 - p x - q has one positive root, which in general has no formula in radicals.
    table = [[1, 0, 0, 0, -p, -q] for p in range(1, 33) for q in range(1, 33)]
    roots, steps = solve(table, start=3, digits=1000)
    print(f"{roots.size} roots, in {int(steps.min())} to {int(steps.max())} steps. That of x**5 - x - 1 is")
    print(roots[0].to_strings()[:1002])


if __name__ == "__main__":
    main()
