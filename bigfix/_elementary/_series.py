"""Taylor series at a small argument z, which finish each approximation after its argument reduction.

Up to TABLED_BITS a series is summed by Horner's rule, with its coefficients in a table. The error of term k
is scaled by z**k, so the later terms are summed in narrower formats.

At greater widths that table would be too large. Rectangular splitting (Smith's method) needs none: it takes
one full product for each block of terms, and divides each term by a small integer.

Errors are counted in working ulps, which _working.py defines.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, groupby, islice
from operator import mul
from typing import NamedTuple

from gmpy2 import mpfr

from bigfix._numbers._format import integer_format
from bigfix._numbers._sizes import GROUP_BITS, round_up
from bigfix._numbers._types import Format
from bigfix._ops._scaled import length, long_division, product_in, resized, shifted, sum_in
from bigfix._ops._steps import Index, State, as_traced, counted
from bigfix._tracing._trace import Traced

from ._tables import Table
from ._working import WORKING_INT_BITS, Working

TABLED_BITS = 20_000  # up to which Horner's rule is used
HORNER_WIDTHS = 3  # each has code of its own, which takes time to compile
BLOCK = 12  # terms


class Series(NamedTuple):
    """A power series whose term 0 is 1, and whose term k is z**k / divisor(k).

    If it is `nested`, term k is also divided by the divisors of all earlier terms, as with a factorial.
    """

    divisor: Callable[[Index], Index]  # gives an int for an int, and a traced int64 for one of those
    nested: bool

    def coefficients(self) -> Iterator[mpfr]:
        coefficient = mpfr(1)
        for k in count(1):
            yield coefficient
            coefficient = (coefficient if self.nested else mpfr(1)) / self.divisor(k)

    def terms(self, small: int, accuracy: int) -> int:
        """Counts the terms that leave a truncation error below 2**-accuracy, for |z| <= 2**-small.

        The tail of the series is less than twice its first term.
        """
        k, bits = 0, 0.0
        while k * small + bits < accuracy + 2:  # one bit more than that needs, for the floats' roundings
            k += 1
            bits = bits * self.nested + math.log2(self.divisor(k))
        return k


class _Tangent(Series):
    """The series of tan(r) / r, whose coefficients follow from tan' = 1 + tan**2.

    `divisor` only bounds them, by 1 / divisor(k). So this series can be summed only from a table.
    """

    def coefficients(self) -> Iterator[mpfr]:
        known = [mpfr(1)]
        for k in count(1):
            yield known[-1]
            known.append(sum(map(mul, known, reversed(known))) / self.divisor(k))


EXPONENTIAL = Series(lambda k: k, nested=True)  # exp(z)
COSINE = Series(lambda k: (2 * k - 1) * 2 * k, nested=True)  # cos(r), for z = -r**2
SINE = Series(lambda k: 2 * k * (2 * k + 1), nested=True)  # sin(r) / r, likewise
LOGARITHM = Series(lambda k: k + 1, nested=False)  # -log(1 - z) / z
ARCTANGENT = Series(lambda k: 2 * k + 1, nested=False)  # arctan(r) / r, for z = -r**2
TANGENT = _Tangent(lambda k: 2 * k + 1, nested=False)  # tan(r) / r, for z = r**2


def _first_coefficients(series: Series, terms: int) -> Iterator[mpfr]:
    return islice(series.coefficients(), terms)


def _by_horner(series: Series, z: Traced, small: int, terms: int, work: Working) -> Traced:
    """Sums `terms` terms by Horner's rule, each step in the narrowest of HORNER_WIDTHS formats that will do.

    A step is off by under 4 ulps of its own format: 1 from the coefficient, 2 from truncating z, and 1 from
    the product and the change of format. Times z**k, such an ulp is at most a working ulp.
    """
    widths = [
        round_up(work.fmt.bits * share // HORNER_WIDTHS, GROUP_BITS) for share in range(1, HORNER_WIDTHS + 1)
    ]

    def width_for(k: int) -> int:
        return next(bits for bits in widths if bits - WORKING_INT_BITS >= work.frac_bits - k * small)

    def coefficient(k: Index, fmt: Format) -> Traced:
        return Table(_first_coefficients, (series, round_up(terms, 8)), fmt).at(z.trace, k)

    def step(cut: Traced, k: Index, total: Traced) -> State:
        fmt = total.type.as_number
        return (sum_in(coefficient(k, fmt), product_in(cut, total, fmt), fmt),)

    total = coefficient(terms - 1, Format(width_for(terms - 1), WORKING_INT_BITS))
    for bits, run in groupby(reversed(range(terms - 1)), width_for):
        fmt, ks = Format(bits, WORKING_INT_BITS), list(run)
        body, indices = partial(step, resized(z, fmt)), range(ks[0], ks[-1] - 1, -1)
        (total,) = counted(indices, body, (resized(total, fmt),), unrolled=not z.trace.hardware.gpu)
    return resized(total, work.fmt)


def _divided(a: Traced, divisor: Index, work: Working) -> Traced:
    """Divides by a positive int64, and rounds down to the working format."""
    divisor = as_traced(a.trace, divisor)
    raised_by = GROUP_BITS - length(divisor)
    return long_division(a, shifted(divisor, raised_by, integer_format(GROUP_BITS)), raised_by, work.fmt)[0]


def _by_rectangular_splitting(series: Series, z: Traced, terms: int, work: Working) -> Traced:
    """Sums at least `terms` terms in blocks, from the powers of z up to z**BLOCK.

    A term is off by under 3 working ulps: 1 from its power, 1 from its division, and its share of the block's
    product.
    """
    powers = [resized(z.trace.constant(1), work.fmt), z]
    for _ in range(BLOCK - 1):
        powers.append(work.times(powers[-1], z))

    def block(first: Index, later: Traced) -> State:
        """Adds the block from term `first` to `later`, the sum of the terms after it.

        Either sum is scaled so that its own first term has the power z**0.
        """
        total = work.times(later, powers[BLOCK])
        for i in reversed(range(BLOCK)):
            if series.nested:
                total = work.plus(powers[i], _divided(total, series.divisor(first + (i + 1)), work))
            else:
                total = work.plus(total, _divided(powers[i], series.divisor(first + i), work))
        return (total,)

    firsts = range(0, terms, BLOCK)[::-1]
    return counted(firsts, block, (resized(z.trace.constant(0), work.fmt),), pauses=True)[0]


def is_tabled(work: Working) -> bool:
    """Tells whether series at this precision take their coefficients from a table."""
    return work.fmt.bits <= TABLED_BITS


def evaluate(series: Series, z: Traced, small: int, work: Working) -> Traced:
    """Sums a series for |z| <= 2**-small, with a truncation error below 2**-(work.accuracy + 3)."""
    terms = series.terms(small, work.accuracy + 3)
    if is_tabled(work):
        return _by_horner(series, z, small, terms, work)
    return _by_rectangular_splitting(series, z, terms, work)
