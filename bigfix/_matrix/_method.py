"""What a way to multiply by residues has to supply."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, TypeVar

from bigfix._memory._storage import Storage
from bigfix._numbers._sizes import round_up
from bigfix._runtime._device import Runtime

from ._launching import described, vector
from ._moduli import Moduli, Rounding

KEPT_TABLES = 32

T = TypeVar("T")
_kept: list[Any] = []


class Sizes(NamedTuple):
    """Of a product of two stacks of matrices, or of a tile of it. The depth is the axis that is summed."""

    stack: int
    rows: int
    columns: int
    depth: int


class Piece(NamedTuple):
    """Entry (line, k) is element first + (matrix, line, k) . steps. A result's k is its column."""

    storage: Storage
    words: int  # of each entry, that hold its value
    first: int
    steps: tuple[int, int, int]
    lines: int
    depth: int

    @property
    def arguments(self) -> tuple[Any, ...]:
        """As in cl/matrix/numbers.cl."""
        return *described(self.storage, self.words), vector(self.first, *self.steps, self.lines, self.depth)


@dataclass(frozen=True)
class Method:
    """Costs are in limb products, the unit of `Hardware.rate`. All sizes of tiles are `padded`."""

    prime_bits: ClassVar[int]
    most_depth: ClassVar[int]

    runtime: Runtime
    moduli: Moduli

    @property
    def units(self) -> Sizes:
        """What the sizes of a tile are multiples of."""
        raise NotImplementedError

    @property
    def bytes_each(self) -> tuple[int, int]:
        """Of all residues of one entry, of a factor and of the result."""
        raise NotImplementedError

    def entry_cost(self, words: int) -> float:
        """Of turning so many words into residues, or of getting them back."""
        raise NotImplementedError

    @property
    def term_cost(self) -> float:
        raise NotImplementedError

    def padded(self, sizes: Sizes) -> Sizes:
        return Sizes(*map(round_up, sizes, self.units))

    def uploaded(self, table: Any) -> Any:
        return self.runtime.upload(table, "the tables of a matrix product")

    def convert(self, piece: Piece, left: bool, tile: Sizes, residues: Any) -> None:
        """Fills a buffer with the residues of the left or the right factor."""
        raise NotImplementedError

    def multiply(self, a: Any, b: Any, tile: Sizes, sums: Any, keep: bool, sign: int) -> None:
        """Puts `sign` times the product of two such buffers in a third, or adds it to what that has."""
        raise NotImplementedError

    def rebuild(self, sums: Any, tile: Sizes, rounding: Rounding, piece: Piece) -> None:
        """Stores the rounded sums in a piece of the result, with marks where they overflow."""
        raise NotImplementedError


def kept(function: Callable[..., T]) -> Callable[..., T]:
    """For a function that uploads tables."""
    _kept.append(cached := lru_cache(KEPT_TABLES)(function))
    return cached


def forget_tables() -> None:
    for cached in _kept:
        cached.cache_clear()
