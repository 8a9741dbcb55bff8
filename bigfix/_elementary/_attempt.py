"""Correct rounding by Ziv's iteration.

A function is approximated to some guard bits below the result's ulp. If the error interval lies on one side
of every rounding boundary, the element is done. Otherwise it gets the mark UNDECIDED, and the host runs the
program again for those elements with a longer guard (see _tracing/_ziv.py). This file has the accuracy that
each attempt needs, and the rounding test.

An accuracy of p bits means an absolute error below 2**-p.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._marks import UNDECIDED, Mark
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import Format
from bigfix._ops._scaled import length, marked, resized, scaled, shifted, sum_in, unmarked, whole_bits
from bigfix._ops._steps import chosen, power_of_two, with_marks_of
from bigfix._tracing._trace import Traced
from bigfix._tracing._ziv import ziv_step

from ._exponential import Floating
from ._on_host import Exactly, direct
from ._working import size

FIRST_GUARD = 40  # bits; one random element in 2**39 needs a second attempt

# Takes the midpoint of two neighbouring results, and tests whether the exact value equals it.
TieTest = Callable[[Traced], Traced]


class ZivAttempt(NamedTuple):
    """One attempt to compute correctly rounded results in `fmt`, after `retries` earlier attempts."""

    fmt: Format
    retries: int

    @property
    def guard(self) -> int:
        """The number of bits below the result's ulp that this attempt gets right.

        The first retry takes over a whole format's width, as arguments such as 2**-k can need that much. Each
        later retry doubles the guard.
        """
        return self.fmt.bits + GROUP_BITS << self.retries - 1 if self.retries else FIRST_GUARD

    @property
    def accuracy(self) -> int:
        """The accuracy that an estimate must have for `rounded`."""
        return self.fmt.frac_bits + self.guard

    @property
    def mantissa_accuracy(self) -> int:
        """The accuracy that a mantissa must have for `rounded_floating` to decide its result.

        It assumes a mantissa of at least 1/2, unless the result is small.
        """
        return self.accuracy + self.fmt.int_bits + 4

    def rounded(self, estimate: Traced, is_tie: TieTest | None = None) -> Traced:
        """Rounds an estimate to nearest, and marks it UNDECIDED if the exact value might round differently.

        Without `is_tie`, the exact value must never be a tie, since no retry could decide one.

        Truncated to the guard's lowest bit, the estimate is less than 1 of those bits too high, or 2 too low.
        So with half an ulp added, the exact value has the same floor unless the guard is all ones or all
        zeros.
        """
        trace, fmt, frac_bits = estimate.trace, self.fmt, self.fmt.frac_bits
        whole = max(whole_bits(estimate), 1) + 1
        raised = sum_in(
            estimate, power_of_two(estimate, -frac_bits - 1), narrowest_format(whole, self.accuracy)
        )
        window = integer_format(self.guard)  # the guard is shifted to its top, and higher bits drop out
        guard = shifted(raised, trace.constant(frac_bits + window.bits), window)
        undecided = (length(guard) <= window.bits - self.guard + 1) & unmarked(estimate)
        if is_tie is None:
            return sum_in(raised, scaled(marked(trace.constant(0), undecided, UNDECIDED), -frac_bits), fmt)
        halfway = resized(estimate, narrowest_format(whole, frac_bits + 1), nearest=True)
        return chosen(
            undecided & is_tie(halfway), resized(halfway, fmt, nearest=True), self.rounded(estimate)
        )

    def rounded_floating(self, value: Floating, accuracy: int, is_tie: TieTest | None = None) -> Traced:
        """Rounds mantissa * 2**exponent as `rounded` does, given the accuracy of the mantissa.

        A mantissa that is at least twice its error bound is over half as large as it seems, which can prove
        an overflow. If it does not, and the exponent magnifies the error beyond what `rounded` allows, the
        result is UNDECIDED.
        """
        (mantissa, exponent), int_bits = value, self.fmt.int_bits
        overflows = (size(mantissa) >= 3 - accuracy) & (size(mantissa) + exponent >= int_bits + 3)
        rough = ~overflows & (exponent >= accuracy - self.accuracy) & unmarked(mantissa)
        exponent = marked(marked(exponent, overflows, Mark.OVERFLOW), rough, UNDECIDED)
        return self.rounded(
            shifted(mantissa, exponent, narrowest_format(int_bits + 3, self.accuracy + 1)), is_tie
        )


Steps = Callable[..., Traced | Sequence[Traced]]  # takes a ZivAttempt, and then the operands


def _results(steps: Steps, fmt: Format, retries: int, *operands: Traced) -> list[Traced]:
    results = steps(ZivAttempt(fmt, retries), *operands)
    return [with_marks_of(operands, x) for x in ([results] if isinstance(results, Traced) else results)]


def record(steps: Steps, on_host: Sequence[Exactly], fmt: Format, *operands: Traced) -> list[Traced]:
    """Records `steps(attempt, *operands)` as a Ziv step, with a result in `fmt` for each of `on_host`."""
    exponents = tuple(x.exponent for x in operands)
    return ziv_step(_results, (steps, fmt), operands, fmt, *(direct(f, fmt, exponents) for f in on_host))
