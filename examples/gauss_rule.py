"""Builds a Gauss quadrature rule to 100 digits from the moments of its weight function.

The moments make a matrix so ill-conditioned that float64 cannot factor it beyond 15 points. Run it as
`python examples/gauss_rule.py`.
"""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

import bigfix as bf


def gauss_rule(moment: Callable[[int], Fraction], points: int, digits: int) -> tuple[bf.Array, bf.Array]:
    """Returns the nodes and weights for a weight function w on [0, 1], by Golub and Welsch's method.

    `moment(k)` is the integral of x**k w(x).
    """
    # The solvers lose nothing, but rounding the moments does: about 1.5 digits for each point.
    moments = bf.array([moment(k) for k in range(2 * points)], digits=digits + 2 * points)
    powers = np.add.outer(range(points), range(points))
    lower = bf.linalg.cholesky(moments[powers])
    # The Jacobi matrix: multiplication by x, in the basis of the polynomials that are orthonormal under w.
    jacobi = bf.linalg.solve(lower, bf.linalg.solve(lower, moments[powers + 1]).T)
    nodes, vectors = bf.linalg.eigh(jacobi)
    return nodes, moments[0] * bf.square(vectors[0])


def main() -> None:
    nodes, weights = gauss_rule(lambda k: Fraction(1, (k + 1) ** 2), points=70, digits=100)  # w = -log(x)
    print("The integral of -log(x) / (1 + x) over [0, 1], which is pi**2 / 12:")
    print(f"{bf.dot(weights, 1 / (1 + nodes)):.100f}")


if __name__ == "__main__":
    main()
