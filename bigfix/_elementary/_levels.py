"""Table-driven argument reduction, which makes an argument tiny before a series is summed.

It is shift-and-add in a high radix, like BKM and CORDIC, and each of its stages is called a level. Level k
takes a digit f: a few bits, with the weight 2**-shift(k). It multiplies a number by 1 + f, or rotates a point
by multiplying it by 1 + i f. Either is a product by one word, and so far cheaper than a term of the series. A
table has log(1 + f) or arctan(f) for each level and digit.

This file chooses the number of levels and their radix, builds the table, and records the loop.
_exponential.py and _logarithm.py supply the body of that loop.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple, TypeVar

import gmpy2
from gmpy2 import mpfr, mpz

from bigfix._numbers._format import integer_format
from bigfix._ops._scaled import scaled, width
from bigfix._ops._steps import Index, State, counted, scaled_floor
from bigfix._runtime._hardware import Hardware
from bigfix._tracing._trace import Traced

from ._tables import Table
from ._working import Working

TABLE_BYTES = 8 << 20  # for all levels together, unless they could then not remove LEAST_BITS
LEAST_BITS = 24  # that the levels remove from the argument
MOST_UNROLLED = 32  # levels, on a CPU
WORD_MASK = (1 << 32) - 1
REGISTER_BITS = 2112  # up to which a GPU gives each number to one work-item

IndexT = TypeVar("IndexT", int, Index)


class CostModel(NamedTuple):
    """The relative costs that decide between more levels and more terms of the series."""

    digit_bits: int  # the longest digit to consider
    term: float  # the cost of a term, where a level costs 1
    rotating_term: float  # the same where levels rotate; a term then advances by two powers
    depth: int = 1 << 20  # the most levels to consider


DEFAULT_COSTS = CostModel(8, 1.0, 0.35)
WIDE_CPU_COSTS, WIDE_CPU_BITS = CostModel(8, 2.5, 0.9), 10_000  # a product grows faster than a level
# With longer digits, a GPU's work-items would read too many cache lines between them. More levels would take
# too long to compile.
REGISTER_COSTS = CostModel(7, 1 / 500, 1 / 1700, 24)  # the costs of terms are for each bit of width


def _cost_model(hardware: Hardware, bits: int) -> CostModel:
    if not hardware.gpu and bits > WIDE_CPU_BITS:
        return WIDE_CPU_COSTS
    if not hardware.gpu or bits > REGISTER_BITS:
        return DEFAULT_COSTS
    return REGISTER_COSTS._replace(
        term=bits * REGISTER_COSTS.term, rotating_term=bits * REGISTER_COSTS.rotating_term
    )


def _split_sum(square: mpz, first: int, stop: int) -> tuple[mpz, mpz, mpz]:
    """Sums 1 / ((2 k + 1) square**(k + 1 - first)) over range(first, stop), by binary splitting.

    It returns integers a, b and c, and the sum is a / (b c).
    """
    if stop - first == 1:
        return mpz(1), mpz(2 * first + 1), square
    middle = (first + stop) // 2
    (a, b, c), (d, e, f) = _split_sum(square, first, middle), _split_sum(square, middle, stop)
    return a * e * f + d * b, b * e, c * f


def _log_of_step(n: int) -> mpfr:
    """Returns log(1 + 1 / n), as 2 artanh(1 / (2 n + 1)). That takes a tenth as long as MPFR's logarithm."""
    odd = mpz(2 * n + 1)
    a, b, c = _split_sum(odd * odd, 0, gmpy2.get_context().precision // (2 * n.bit_length()) + 1)
    return mpfr(2 * odd * a) / mpfr(b * c)


def _entries(rotates: bool, shifts: range, digits: int) -> Iterator[mpfr]:
    """Yields arctan(f) or log(1 + f) for f = digit * 2**-shift, level by level."""
    for shift in shifts:
        if rotates:
            yield from (gmpy2.atan(digit * gmpy2.exp2(-shift)) for digit in range(digits))
        else:
            yield from accumulate(
                (_log_of_step((1 << shift) + k) for k in range(digits - 1)), initial=mpfr(0)
            )


def _entries_per_level(digit_bits: int) -> int:
    """Counts the digits that a level can meet, which can exceed its radix by a quarter."""
    return (5 << digit_bits - 2) + 1


class Levels(NamedTuple):
    """A plan for the reduction: `depth` levels that take `digit_bits` bits each, and rotate or scale."""

    work: Working
    rotates: bool
    depth: int
    digit_bits: int
    start: int = 0  # the argument is already below 2**-start at the first level

    @classmethod
    def fitted(cls, hardware: Hardware, work: Working, rotates: bool) -> "Levels":
        """Chooses the depth and the radix for which the levels and the series together cost least."""
        costs = _cost_model(hardware, work.fmt.bits)
        # The cost of the series for an argument below 1/2. For one below 2**-s, it is that over s.
        series = (costs.rotating_term if rotates else costs.term) * work.fmt.bits
        choices = [(LEAST_BITS // 2, 2)]
        for bits in range(2, costs.digit_bits + 1):
            fitting = 8 * TABLE_BYTES // (work.fmt.bits * _entries_per_level(bits))
            wanted = max(math.ceil(math.sqrt(series / bits)), -(-LEAST_BITS // bits))
            if (depth := min(fitting, wanted, costs.depth)) * bits >= LEAST_BITS:
                choices.append((depth, bits))
        return cls(work, rotates, *min(choices, key=lambda each: each[0] + series / math.prod(each)))

    def shift(self, level: IndexT) -> IndexT:
        """Returns the s for which a digit of this level has the weight 2**-s."""
        shift: IndexT = (level + 1) * self.digit_bits + self.start
        return shift

    @property
    def small(self) -> int:
        """The s for which the argument that the last level leaves is below 2**-s."""
        return self.depth * self.digit_bits + self.start - 1

    @property
    def table(self) -> Table:
        shifts = range(self.shift(0), self.shift(self.depth), self.digit_bits)
        return Table(_entries, (self.rotates, shifts, _entries_per_level(self.digit_bits)), self.work.fmt)

    def apply(self, body: Callable[..., State], *state: Traced) -> State:
        """Records `state = body(level, *state)` for each level in turn, and returns the last state."""
        unrolled = not state[0].trace.hardware.gpu and self.depth <= MOST_UNROLLED

        def step(last: int, index: Index, *state: Traced) -> State:
            return body(Level(self, index, self.shift(last)), *state)

        length = 31 // self.digit_bits  # levels in a run, so that its shifted digits fit one word
        for first in range(0, self.depth, length):
            run = range(first, min(first + length, self.depth))
            state = counted(run, partial(step, run[-1]), state, unrolled)
        return state


class Level(NamedTuple):
    """One level, within a run of levels that are the rounds of one loop.

    Registers cannot be indexed by a variable, so a loop cannot shift a long number by a different count in
    each round. All levels of a run therefore shift by `run_shift`, which is that of its last level, and make
    up the difference by shifting the digit within its word.
    """

    levels: Levels
    number: Index
    run_shift: int

    @property
    def _digit_shift(self) -> Index:
        return self.run_shift - self.levels.shift(self.number)

    def leading_bits(self, x: Traced, more: int = 0) -> Traced:
        """Returns floor(x * 2**(shift + more)) for this level's shift, which must fit a word.

        The mask changes nothing, but lets the compiler work in 32 bits.
        """
        bits: Traced = scaled_floor(x, self.run_shift + more) >> self._digit_shift & WORD_MASK
        return bits

    def entry(self, digit: Traced) -> Traced:
        """Looks up log(1 + f) or arctan(f), for the f of this digit."""
        return self.levels.table.at(
            digit.trace, digit + self.number * _entries_per_level(self.levels.digit_bits)
        )

    def times_digit(self, x: Traced, digit: Traced) -> Traced:
        """Returns f x exactly, for the f of this digit. The sum that takes it rounds it down."""
        product = x.trace.record(
            "scale", integer_format(width(x) + 32), (x, digit << self._digit_shift & WORD_MASK)
        )
        return scaled(product, x.exponent - self.run_shift)
