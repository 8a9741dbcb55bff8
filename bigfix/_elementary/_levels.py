"""How many tables take how many bits each off an argument, before a series does the rest."""

import math
from collections.abc import Callable
from typing import NamedTuple

from bigfix._numbers._types import Format

from ._working import State, counted

DIGIT_BITS = range(2, 9)  # with more, a GPU's work-items would read too many cache lines between them
TABLE_BYTES = 8 << 20  # for all levels together, unless that leaves them fewer than LEAST_BITS
LEAST_BITS = 32
MOST_UNROLLED = 32


class Levels(NamedTuple):
    depth: int
    digit_bits: int

    @classmethod
    def fitted(cls, fmt: Format, term_cost: float, parts: int = 1) -> "Levels":
        """The cheapest, where a level costs 1, and a term of the series `term_cost`."""

        def with_digits(bits: int) -> "Levels":
            room = 8 * TABLE_BYTES // (parts * fmt.bits << bits)
            return cls(min(room, round(math.sqrt(term_cost * fmt.bits / bits))), bits)

        least = cls(LEAST_BITS // DIGIT_BITS[0], DIGIT_BITS[0])
        choices = [
            each._replace(depth=max(each.depth, 3)) for each in map(with_digits, DIGIT_BITS) if each.depth
        ]
        return min([least, *choices], key=lambda each: each.depth + term_cost * fmt.bits / each.bits)

    @property
    def bits(self) -> int:
        return self.depth * self.digit_bits

    def each(self, body: Callable[..., State], state: State, first: int = 0) -> State:
        """`state = body(level, *state)`, for the levels from `first` on."""
        return counted(range(first, self.depth), body, state, MOST_UNROLLED)
