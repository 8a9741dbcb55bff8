"""Positive definite matrices G, through an upper triangular Y with Y^H G Y = I + a small defect.

Y starts from a Cholesky factor in floats. If G is too ill-conditioned for that, a small shift of its diagonal
still gives a factor. Y^H G Y is then better conditioned by about 40 bits, and is factored in turn (Ogita and
Oishi, 2012). From there each of Newton's steps squares the defect. Floats only guess: every bound comes from
a defect that was computed.
"""

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ._dyadic import SLACK, Dyadic, Exponents, Floats, joined
from ._progress import report
from ._singular import have_a_zero_minor
from ._tidying import tidy

FIRST_ACCURACY = 128  # of the defect while floats still lead
ROUNDS_BEFORE_DOUBT = 3
ROUNDS_BETWEEN_TIDYING = 8
UNEVEN_BITS = 96  # between the sizes of two Ys, for which it pays to take the matrices apart
CONDITION_BITS = 4096  # and twice the operands' bits


class NotDefinite(Exception):
    """The argument is the index in the stack of a matrix that is not."""


class Uneven(Exception):
    """The argument is a mask of some matrices of the stack, which need far less work than the others."""


def _largest(m: Dyadic) -> Exponents:
    """The size of each matrix's largest entry."""
    return np.asarray(m.floating()[1].max(axis=(1, 2)))


def _factors(matrices: Floats, shift: float) -> Floats | None:
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        lower = np.linalg.cholesky(matrices + shift * np.eye(matrices.shape[1]))
        inverse: Floats = np.triu(np.linalg.inv(lower.conj().mT))
        if np.isfinite(inverse).all():
            return inverse
    return None


def _guess(m: Dyadic, least: int, accuracy: int) -> Dyadic:
    """Y for `m`, by floats. Diagonal entries under 2**least count as that large."""
    values, exponents = m.floating()
    scales = np.maximum(np.diagonal(exponents, axis1=1, axis2=2), least)[..., None] // 2
    scaled = joined(values, exponents - scales - scales.mT)
    # With the last shift, rounding cannot stop Cholesky's method on a semidefinite matrix (Demmel, 1989).
    sure = (m.shape[1] + 8) ** 2 * 2.0**-48
    for shift in [shift for shift in (2.0**-46, 2.0**-41, 2.0**-36, 2.0**-31) if shift < sure] + [sure]:
        if (inverse := _factors(scaled, shift)) is not None:
            return Dyadic.from_floats(m.device, inverse, accuracy, -scales)
    raise NotDefinite(next((k for k, one in enumerate(scaled) if _factors(one[None], sure) is None), 0))


class Definite:
    """`bits` is the width of the operands, which the limit on the conditioning follows."""

    y: Dyadic
    defect: Dyadic  # I - Y^H G Y, within 2**-accuracy

    def __init__(self, gram: Dyadic, bits: int) -> None:
        self.gram, self._accuracy, self._limit = gram, FIRST_ACCURACY, CONDITION_BITS + 2 * bits
        self.root = (
            max(gram.norm, gram.exponent) + 1
        ) // 2  # bounds the norm of G^(1/2), and so that of Y^H G

    def _congruent(self) -> Dyadic:
        right = self.gram.times(self.y, self._accuracy + 1 + self.y.norm)
        return self.y.H.times(right, self._accuracy + 1)

    @property
    def gain(self) -> int:
        """The exact defect is at most 2**-gain in norm."""
        return min(-self.defect.norm, self._accuracy) - 1

    def _require_even(self) -> None:
        """All matrices of a stack work as wide as the worst. Parts of it start over, so this is asked only
        after 1, 2, 4, ... rounds, and at the end.
        """
        if self.gain >= 4:
            sizes = _largest(self.y.diagonal())
            easy = sizes < np.median(sizes) + UNEVEN_BITS
        else:
            easy = _largest(self.defect) + self.defect.norm - self.defect.size < -5
        if easy.any() and not easy.all():
            raise Uneven(easy)

    def rounds(self) -> Iterator[Dyadic]:
        """Gives Y^H G Y after each round of floats, for as long as another is needed."""
        accuracy = 64 + self.root
        self.y = _guess(self.gram, self.gram.exponent, accuracy)
        for count in itertools.count(1):
            congruent = self._congruent()
            self.defect = congruent.from_identity()
            if self.gram.shape[0] > 1 and (self.gain >= 4 or count.bit_count() == 1):
                self._require_even()
            if self.gain >= 4:
                return
            yield congruent
            if self.y.size + self.root > self._limit:
                raise np.linalg.LinAlgError(
                    f"the matrix is singular, or its condition number is over 2**{self._limit}, "
                    "the limit at this width"
                )
            if count % ROUNDS_BETWEEN_TIDYING == 0:
                tidy(self.y.device)
            report("working wider for an ill-conditioned matrix")
            self.y = self.y.times(_guess(congruent, -64, 64), accuracy + 1).within(accuracy + 1)

    def begin(self) -> "Definite":
        """Finds a first Y."""
        report("factoring")
        for count, _ in enumerate(self.rounds(), 1):
            if count == ROUNDS_BEFORE_DOUBT and (found := have_a_zero_minor(self.gram)).any():
                raise NotDefinite(int(found.argmax()))
        return self

    def sharpen(self, gain: int) -> None:
        while (reached := self.gain) < gain:
            report("factoring", reached / gain)
            # Y (I + U) leaves the defect less U + U^H, and terms of second order.
            step = self.defect.weighted((0, 1, 2), self.defect.H, (0, 1, 2)).scaled(-2)
            accuracy = min(2 * reached, gain) + 2 * SLACK + self.root
            self.y = (self.y + self.y.times(step, accuracy)).within(accuracy)
            self._accuracy = min(4 * reached + SLACK, gain) + SLACK
            self.defect = self._congruent().from_identity()

    def solve(self, h: Dyadic, accuracy: int) -> Dyadic:
        """G^-1 H.

        For a residual r, the error is Y (I - defect)^-1 Y^H r. Adding Y Y^H r multiplies Y^H r by the defect.
        """
        # A sharper Y needs fewer steps. It is dear, unless the steps have many columns.
        steps = 2 * math.sqrt(h.shape[1] / (h.shape[2] + 16))
        self.sharpen(math.ceil((accuracy + max(h.norm, -accuracy) + 2 * self.y.norm) / max(steps, 2)))
        y, goal = self.y, accuracy + self.y.norm + 2  # for Y^H r
        x, residual, start = h.weighted((0, 0, 0)).floor(0), h, None
        while (lag := y.H.times(residual, goal + SLACK)).norm > -goal:
            start = lag.norm if start is None else start
            report("refining", (start - lag.norm) / (start + goal))
            useful = min(self.gain - lag.norm, goal) + SLACK + self.root
            step = y.times(lag, useful).within(useful)
            x, residual = x + step, residual - self.gram.times(step, goal + y.norm + SLACK)
        return x

    def factor(self, accuracy: int) -> Dyadic:
        """The lower triangular L with L L^H = G.

        With C C^H = I - defect, G Y is L C^H. And C differs from I by no more than the defect does from 0.
        """
        self.sharpen(accuracy + self.root + 2)
        return self.gram.times(self.y, accuracy + 1).weighted((1, 1, 0))
