"""The levels that make an argument small before a series is summed.

Each takes a **digit** f, a few bits at its own place, and multiplies a number by 1 + f or a point by 1 + i f.
That costs far less than a long product. Its table has log(1 + f) or arctan(f) for every digit.
"""

import math
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import gmpy2
from gmpy2 import mpfr, mpz

from bigfix._ops._scaled import multiple
from bigfix._ops._steps import Index, State, counted
from bigfix._tracing._trace import Traced

from ._tables import Table
from ._working import Working

DIGIT_BITS = range(2, 9)  # with more, a GPU's work-items would read too many cache lines between them
TABLE_BYTES = 8 << 20  # for all levels together, unless that leaves them fewer than LEAST_BITS
LEAST_BITS = 24
MOST_UNROLLED = 32
# What a term of the series costs, as a part of a level. Where levels rotate, a term counts for two powers.
TERM_COST, TERM_COST_IF_ROTATING = 1.0, 0.35


def _split_sum(square: Any, first: int, stop: int) -> tuple[Any, Any, Any]:
    """The sum of 1 / ((2 k + 1) square**(k + 1 - first)) over a range of k, as a / (b c), by halves."""
    if stop - first == 1:
        return mpz(1), mpz(2 * first + 1), square
    middle = (first + stop) // 2
    (a, b, c), (d, e, f) = _split_sum(square, first, middle), _split_sum(square, middle, stop)
    return a * e * f + d * b, b * e, c * f


def _log_of_step(n: int) -> Any:
    """log(1 + 1 / n), which is 2 artanh(1 / (2 n + 1)). This takes a tenth as long as MPFR's logarithm."""
    odd = mpz(2 * n + 1)
    a, b, c = _split_sum(odd * odd, 0, gmpy2.get_context().precision // (2 * n.bit_length()) + 1)
    return mpfr(2 * odd * a) / mpfr(b * c)


def _entries(rotates: bool, places: range, digits: int) -> Iterator[Any]:
    for place in places:
        if rotates:
            yield from (gmpy2.atan(digit * gmpy2.exp2(-place)) for digit in range(digits))
        else:
            yield from accumulate(
                (_log_of_step((1 << place) + k) for k in range(digits - 1)), initial=mpfr(0)
            )


def _digits(digit_bits: int) -> int:
    """How many a table has. A level can leave the next one a quarter more than its share."""
    return (5 << digit_bits - 2) + 1


class Levels(NamedTuple):
    work: Working
    rotates: bool
    depth: int
    digit_bits: int
    start: int = 0  # the bits that an argument has lost before the first level

    @classmethod
    def fitted(cls, work: Working, rotates: bool) -> "Levels":
        """Those with which the levels and the series cost least."""
        series = (
            TERM_COST_IF_ROTATING if rotates else TERM_COST
        ) * work.fmt.bits  # if its argument had 1 bit
        choices = [(LEAST_BITS // DIGIT_BITS[0], DIGIT_BITS[0])]
        for bits in DIGIT_BITS:
            room = 8 * TABLE_BYTES // (work.fmt.bits * _digits(bits))
            if (depth := min(room, math.ceil(math.sqrt(series / bits)))) * bits >= LEAST_BITS:
                choices.append((depth, bits))
        return cls(work, rotates, *min(choices, key=lambda each: each[0] + series / math.prod(each)))

    def place(self, level: Any) -> Any:
        """A digit of this level counts 2**-place."""
        return (level + 1) * self.digit_bits + self.start

    @property
    def small(self) -> int:
        """What the levels leave is below 2**-small."""
        return self.depth * self.digit_bits + self.start - 1

    def entry(self, level: Index, digit: Traced) -> Traced:
        places, digits = (
            range(self.place(0), self.place(self.depth), self.digit_bits),
            _digits(self.digit_bits),
        )
        table = Table(_entries, (self.rotates, places, digits), self.work.fmt)
        return table.at(digit.trace, digit + level * digits)

    def part(self, x: Traced, level: Index, digit: Traced) -> Traced:
        """f x, rounded down."""
        return self.work.shifted(multiple(x, digit), -self.place(level))

    def each(self, body: Callable[..., State], *state: Traced) -> State:
        """`state = body(level, *state)`, for all levels."""
        return counted(range(self.depth), body, state, MOST_UNROLLED)
