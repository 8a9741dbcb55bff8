"""Follows an ensemble of chaotic orbits far past the point where float64 has lost them.

The logistic map x -> 4 x (1 - x) doubles an error at each step, on average. So float64 is good for about
50 steps, and n steps need about n bits. Run it as `python examples/orbits.py`.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

import bigfix as bf

Floats = NDArray[np.float64]
Numbers = TypeVar("Numbers", bf.Array, Floats)


def logistic(x: Numbers) -> Numbers:
    following: Numbers = 4 * (x - x * x)
    return following


@bf.fuse
def advance(x: bf.Array, steps: int) -> bf.Array:
    later: bf.Array = bf.fori_loop(0, steps, lambda i, x: logistic(x), x)
    return later


def follow(starts: Floats, stops: list[int]) -> list[tuple[int, bf.Array, Floats]]:
    """Returns each count of steps in `stops` with the points after it, in long fixed point and in float64."""
    long, short = bf.array(starts, bits=stops[-1] + 200), starts
    found = []
    for done, stop in zip([0, *stops], stops, strict=False):
        long = advance(long, stop - done)
        for _ in range(stop - done):
            short = logistic(short)
        found.append((stop, long, short))
    return found


def main() -> None:
    starts = np.random.default_rng(0).uniform(0.3, 0.3 + 1e-9, 10_000)
    print("steps  mean of the ensemble  orbits that float64 still has to within 0.001")
    for steps, long, short in follow(starts, [20, 40, 50, 60, 100, 1000]):
        kept = int((abs(long - short) < 0.001).sum())
        print(f"{steps:5}  {float(long.mean()):20.15f}  {kept / long.size:7.1%}")


if __name__ == "__main__":
    main()
