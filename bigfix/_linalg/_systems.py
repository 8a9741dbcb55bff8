"""Solves linear systems and least-squares problems by their normal equations.

Those square the condition number, which ruins them in floating point. Here they are formed exactly, so that
only costs width, and one solver for positive definite matrices (_definite.py) serves every shape.
"""

import gmpy2
import numpy as np

from ._definite import Definite
from ._dyadic import Dyadic
from ._eigen import approximate_eigenvalues
from ._eigen_steps import squared_lengths


def gram(a: Dyadic) -> Dyadic:
    """Returns the smaller of A^H A and A A^H."""
    return a.times(a.H) if a.shape[1] < a.shape[2] else a.H.times(a)


class LeastSquares:
    """A stack of matrices A of full rank, with A^H A factored, or A A^H if they have more columns than rows.

    `bits` is the width of the user's operands. Each method's result is within 2**-accuracy of exact.
    """

    def __init__(self, a: Dyadic, bits: int) -> None:
        self.a, self._wide = a, a.shape[1] < a.shape[2]
        self._definite = Definite(gram(a), bits).begin()

    def solve(self, b: Dyadic, accuracy: int) -> Dyadic:
        """Returns the x that minimises |A x - b|, or the shortest exact solution if there are many."""
        if self._wide:
            return self.a.H.times(self._definite.solve(b, accuracy + self.a.log_norm + 1), accuracy + 1)
        return self._definite.solve(self.a.H.times(b), accuracy)

    def inverse(self, accuracy: int) -> Dyadic:
        """Returns the inverse of a square A."""
        return self._definite.solve(self.a.H, accuracy)

    def singular_values(self, accuracy: int) -> Dyadic:
        return singular_values(self._definite.gram, accuracy)


def roots_of(squares: Dyadic, accuracy: int) -> Dyadic:
    """Returns the square roots of real numbers, of which a negative one counts as zero.

    An error e in a number is at most sqrt(e) in its root.
    """
    roots = np.frompyfunc(gmpy2.isqrt, 1, 1)(np.maximum(squares.floor(-2 * accuracy - 4).integers()[0], 0))
    return Dyadic.from_integers(squares.device, [roots], -accuracy - 2)


def singular_values(gram: Dyadic, accuracy: int) -> Dyadic:
    """Returns the singular values as descending rows: the roots of the eigenvalues of the Gram matrix."""
    return roots_of(approximate_eigenvalues(gram, 2 * accuracy + 3).take(np.s_[:, :, ::-1]), accuracy)


def squared_residuals(system: LeastSquares | None, b: Dyadic, accuracy: int) -> Dyadic:
    """Returns the squared length of each column of b - A x, as a row. `system` is None if A has no columns.

    The least residual is orthogonal to the columns of A, so an error d in x adds only the squared length of A
    d.
    """
    if system:
        b -= system.a.times(system.solve(b, accuracy // 2 + 2 + system.a.log_norm))
    return squared_lengths(b, accuracy)
