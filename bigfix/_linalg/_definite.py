"""Solves with and factors Hermitian positive definite matrices G, through an inverse Cholesky factor.

That is an upper triangular Y with Y^H G Y close to I. The difference I - Y^H G Y is called the defect, and
every error bound here comes from a defect that was computed. Floats only supply guesses.

Y starts from a Cholesky factorisation in float64. If G is too ill-conditioned for that, a small shift of its
diagonal still gives a factor. Y^H G Y is then better conditioned by about 40 bits, and is factored in turn
(Ogita and Oishi, 2012). Once the defect is small, each Newton step squares it.

As in _dyadic.py, a result with some `accuracy` is within 2**-accuracy of exact.
"""

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ._dyadic import SLACK, Dyadic, Exponents, Floats, ldexp
from ._modular import have_a_zero_minor
from ._progress import report
from ._releasing import release_unused

FIRST_ACCURACY = 128  # of the defect, until Newton's method takes over
ROUNDS_BEFORE_SINGULARITY_TEST = 3
ROUNDS_BETWEEN_RELEASES = 8
UNEVEN_BITS = 96  # a Y that is larger than the median by this many bits is worth splitting off
CONDITION_BITS = 4096  # the limit on log2 of the condition number is this plus twice the operands' bits


class NotDefinite(Exception):
    """Says that a matrix is not positive definite. Its argument is that matrix's index in the stack."""


class Defective(Exception):
    """Says that a matrix has too few eigenvectors. Its argument is that matrix's index in the stack."""


class SplitStack(Exception):
    """Asks the caller to split the stack, since some matrices need far less work than the others.

    Its argument is the mask of those easy matrices.
    """


def _largest(m: Dyadic) -> Exponents:
    """Returns the binary exponent of each matrix's largest entry."""
    return np.asarray(m.frexp()[1].max(axis=(1, 2)))


def _inverse_factors(matrices: Floats, shift: float) -> Floats | None:
    """Returns the inverse Cholesky factors of matrices + shift I in floats, or None if any of them fails."""
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        lower = np.linalg.cholesky(matrices + shift * np.eye(matrices.shape[1]))
        inverse: Floats = np.triu(np.linalg.inv(lower.conj().mT))
        if np.isfinite(inverse).all():
            return inverse
    return None


def _float_factor(m: Dyadic, least: int, accuracy: int) -> Dyadic:
    """Guesses Y for `m` in float64, with the diagonal scaled to about 1 and the least shift that succeeds.

    In that scaling, a diagonal entry under 2**least counts as 2**least.
    """
    values, exponents = m.frexp()
    scales = np.maximum(np.diagonal(exponents, axis1=1, axis2=2), least)[..., None] // 2
    scaled = ldexp(values, exponents - scales - scales.mT)
    # With the last shift, rounding cannot stop Cholesky's method on a semidefinite matrix (Demmel, 1989).
    safe_shift = (m.shape[1] + 8) ** 2 * 2.0**-48
    for shift in [shift for shift in (2.0**-46, 2.0**-41, 2.0**-36, 2.0**-31) if shift < safe_shift] + [
        safe_shift
    ]:
        if (inverse := _inverse_factors(scaled, shift)) is not None:
            return Dyadic.from_floats(m.device, inverse, accuracy, -scales)
    raise NotDefinite(
        next((k for k, one in enumerate(scaled) if _inverse_factors(one[None], safe_shift) is None), 0)
    )


class Definite:
    """A stack of matrices G, with an inverse Cholesky factor Y that is refined on demand.

    `begin` or `rounds` has to run first. `bits` is the width of the user's operands, which sets the limit on
    the condition number.
    """

    y: Dyadic
    defect: Dyadic  # I - Y^H G Y, within 2**-accuracy

    def __init__(self, gram: Dyadic, bits: int) -> None:
        self.gram, self._accuracy, self._limit = gram, FIRST_ACCURACY, CONDITION_BITS + 2 * bits
        # 2**log_root bounds the norm of G^(1/2), and so that of Y^H G.
        self.log_root = (max(gram.log_norm, gram.exponent) + 1) // 2

    def _congruent(self) -> Dyadic:
        """Computes Y^H G Y to the current accuracy."""
        right = self.gram.times(self.y, self._accuracy + 1 + self.y.log_norm)
        return self.y.H.times(right, self._accuracy + 1)

    @property
    def gain(self) -> int:
        """The number of bits to which Y is right: the exact defect is at most 2**-gain in norm."""
        return min(-self.defect.log_norm, self._accuracy) - 1

    def _split_if_uneven(self) -> None:
        """Raises SplitStack if only some matrices are hard, since all of a stack work as wide as its worst.

        Both parts then start over, so this is called only after 1, 2, 4, ... rounds, and after the last.
        """
        if self.gain >= 4:
            sizes = _largest(self.y.diagonal())
            easy = sizes < np.median(sizes) + UNEVEN_BITS
        else:
            easy = _largest(self.defect) + self.defect.log_norm - self.defect.log_max < -5
        if easy.any() and not easy.all():
            raise SplitStack(easy)

    def rounds(self) -> Iterator[Dyadic]:
        """Improves Y by float64 factorisations until Newton's method can take over.

        It yields Y^H G Y after each round that was not enough. For a singular matrix none is, so the caller
        should look for one meanwhile. At the limit on the condition number, this raises LinAlgError.
        """
        accuracy = 64 + self.log_root
        self.y = _float_factor(self.gram, self.gram.exponent, accuracy)
        for count in itertools.count(1):
            congruent = self._congruent()
            self.defect = congruent.identity_minus()
            if self.gram.shape[0] > 1 and (self.gain >= 4 or count.bit_count() == 1):
                self._split_if_uneven()
            if self.gain >= 4:
                return
            yield congruent
            if self.y.log_max + self.log_root > self._limit:
                raise np.linalg.LinAlgError(
                    f"the matrix is singular, or its condition number is over 2**{self._limit}, "
                    "the limit at this width"
                )
            if count % ROUNDS_BETWEEN_RELEASES == 0:
                release_unused(self.y.device)
            report("working wider for an ill-conditioned matrix")
            self.y = self.y.times(_float_factor(congruent, -64, 64), accuracy + 1).truncated(accuracy + 1)

    def begin(self) -> "Definite":
        """Finds a first Y, and returns self. It raises NotDefinite for a singular or indefinite matrix."""
        report("factoring")
        for count, _ in enumerate(self.rounds(), 1):
            if count == ROUNDS_BEFORE_SINGULARITY_TEST and (found := have_a_zero_minor(self.gram)).any():
                raise NotDefinite(int(found.argmax()))
        return self

    def refine(self, gain: int) -> None:
        """Takes Newton steps until the defect is at most 2**-gain in norm."""
        while (reached := self.gain) < gain:
            report("factoring", reached / gain)
            # For an upper triangular U, Y (I + U) has the defect less U + U^H, to first order.
            step = self.defect.weighted((0, 1, 2), self.defect.H, (0, 1, 2)).scaled(-2)
            accuracy = min(2 * reached, gain) + 2 * SLACK + self.log_root
            self.y = (self.y + self.y.times(step, accuracy)).truncated(accuracy)
            self._accuracy = min(4 * reached + SLACK, gain) + SLACK
            self.defect = self._congruent().identity_minus()

    def solve(self, h: Dyadic, accuracy: int) -> Dyadic:
        """Returns G^-1 H to the given accuracy, by iterative refinement.

        For a residual r, the error of x is Y (I - defect)^-1 Y^H r. Adding Y Y^H r to x multiplies Y^H r by
        the defect.
        """
        # A better Y saves steps. But refining it is dear beside a step, unless H has many columns.
        steps = 2 * math.sqrt(h.shape[1] / (h.shape[2] + 16))
        self.refine(math.ceil((accuracy + max(h.log_norm, -accuracy) + 2 * self.y.log_norm) / max(steps, 2)))
        y, goal = self.y, accuracy + self.y.log_norm + 2  # for Y^H r
        x, residual, start = h.weighted((0, 0, 0)).floor(0), h, None
        while (projected := y.H.times(residual, goal + SLACK)).log_norm > -goal:
            start = projected.log_norm if start is None else start
            report("refining", (start - projected.log_norm) / (start + goal))
            useful = min(self.gain - projected.log_norm, goal) + SLACK + self.log_root
            step = y.times(projected, useful).truncated(useful)
            x, residual = x + step, residual - self.gram.times(step, goal + y.log_norm + SLACK)
        return x

    def factor(self, accuracy: int) -> Dyadic:
        """Returns the lower triangular L with L L^H = G, to the given accuracy.

        Let C be the Cholesky factor of I - defect. Then G Y is L C^H, and C differs from I by no more than
        the defect does from 0.
        """
        self.refine(accuracy + self.log_root + 2)
        return self.gram.times(self.y, accuracy + 1).weighted((1, 1, 0))
