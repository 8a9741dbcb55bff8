"""Linear systems and least squares, by their normal equations.

Those square the condition number, which ruins them in floats. Here they are formed exactly, so it only costs
width.
"""

import gmpy2
import numpy as np

from ._definite import Definite
from ._dyadic import Dyadic
from ._eigen import approximate_eigenvalues


class LeastSquares:
    """For matrices of full rank and `bits` bits. Each method's result is within 2**-accuracy."""

    def __init__(self, a: Dyadic, bits: int) -> None:
        self.a, self._wide = a, a.shape[1] < a.shape[2]
        self._definite = Definite(a.times(a.H) if self._wide else a.H.times(a), bits).begin()

    def solve(self, b: Dyadic, accuracy: int) -> Dyadic:
        if self._wide:
            return self.a.H.times(self._definite.solve(b, accuracy + self.a.norm + 1), accuracy + 1)
        return self._definite.solve(self.a.H.times(b), accuracy)

    def inverse(self, accuracy: int) -> Dyadic:
        return self._definite.solve(self.a.H, accuracy)

    def singular_values(self, accuracy: int) -> Dyadic:
        """Descending. The roots of two numbers are no further apart than the root of their difference."""
        squares = approximate_eigenvalues(self._definite.gram, 2 * accuracy + 3).floor(-2 * accuracy - 4)
        roots = np.frompyfunc(gmpy2.isqrt, 1, 1)(np.maximum(squares.integers()[0][..., ::-1], 0))
        return Dyadic.from_integers(self.a.device, [roots], -accuracy - 2)


def squared_residuals(system: LeastSquares | None, b: Dyadic, accuracy: int) -> Dyadic:
    """The squared length of each column of b - A x, as a row. There is no system if A has no columns.

    The least residual is at right angles to A, so an error d in x adds only the squared length of A d.
    """
    if system:
        b -= system.a.times(system.solve(b, accuracy // 2 + 2 + system.a.norm))
    ones = Dyadic.from_floats(b.device, np.ones((b.shape[0], 1, b.shape[1])), 0)
    return ones.times(b.entrywise(b.conjugate(), accuracy + 2 + ones.norm).real)
