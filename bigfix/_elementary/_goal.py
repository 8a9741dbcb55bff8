"""From an estimate to the exact value rounded once, or to the finding that the estimate is too rough."""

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
from ._working import size

GUARD = 40  # bits below the last place, at the first attempt. One random element in 2**39 needs another.

# Whether the exact value is this odd multiple of half a last place.
TieTest = Callable[[Traced], Traced]


class Goal(NamedTuple):
    """Results in a format, after some number of retries."""

    fmt: Format
    retries: int

    @property
    def guard(self) -> int:
        """Arguments such as 2**-k can need as many bits again as the format has."""
        return self.fmt.bits + GROUP_BITS << self.retries - 1 if self.retries else GUARD

    @property
    def accuracy(self) -> int:
        """What `rounded` needs."""
        return self.fmt.frac_bits + self.guard

    @property
    def mantissa_accuracy(self) -> int:
        """What `rounded_floating` needs, for a mantissa that is at least 1/2 unless the result is small."""
        return self.accuracy + self.fmt.int_bits + 4

    def rounded(self, estimate: Traced, is_tie: TieTest | None = None) -> Traced:
        """Without `is_tie`, the exact value must not be a tie, since no retry would decide it.

        Cut to the guard's last place, the estimate is less than 1 of those too high, or 2 too low. With half
        a last place added, the exact value then has the same floor unless the guard is all ones or all zeros.
        """
        trace, fmt, frac_bits = estimate.trace, self.fmt, self.fmt.frac_bits
        whole = max(whole_bits(estimate), 1) + 1
        raised = sum_in(
            estimate, power_of_two(estimate, -frac_bits - 1), narrowest_format(whole, self.accuracy)
        )
        room = integer_format(self.guard)  # the guard goes to the top of this, and all above it is lost
        guard = shifted(raised, trace.constant(frac_bits + room.bits), room)
        undecided = (length(guard) <= room.bits - self.guard + 1) & unmarked(estimate)
        if is_tie is None:
            return sum_in(raised, scaled(marked(trace.constant(0), undecided, UNDECIDED), -frac_bits), fmt)
        halfway = resized(estimate, narrowest_format(whole, frac_bits + 1), nearest=True)
        return chosen(
            undecided & is_tie(halfway), resized(halfway, fmt, nearest=True), self.rounded(estimate)
        )

    def rounded_floating(self, value: Floating, accuracy: int, is_tie: TieTest | None = None) -> Traced:
        """For a mantissa with this accuracy.

        One that is at least twice its error is more than half as large as it seems, which can show an
        overflow. Any other result that the exponent leaves too rough is undecided.
        """
        (mantissa, exponent), int_bits = value, self.fmt.int_bits
        overflows = (size(mantissa) >= 3 - accuracy) & (size(mantissa) + exponent >= int_bits + 3)
        rough = ~overflows & (exponent >= accuracy - self.accuracy) & unmarked(mantissa)
        exponent = marked(marked(exponent, overflows, Mark.OVERFLOW), rough, UNDECIDED)
        return self.rounded(
            shifted(mantissa, exponent, narrowest_format(int_bits + 3, self.accuracy + 1)), is_tie
        )


Steps = Callable[..., Traced | Sequence[Traced]]  # takes a goal and operands


def _results(steps: Steps, fmt: Format, retries: int, *operands: Traced) -> list[Traced]:
    results = steps(Goal(fmt, retries), *operands)
    return [with_marks_of(operands, x) for x in ([results] if isinstance(results, Traced) else results)]


def record(steps: Steps, fmt: Format, *operands: Traced, results: int = 1) -> list[Traced]:
    return ziv_step(_results, (steps, fmt), operands, (fmt,) * results)
