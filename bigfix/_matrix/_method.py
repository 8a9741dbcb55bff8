"""The interface of an RNS matrix product: conversion to residues, their products, and the CRT.

_tensor.py and _portable.py implement it, and _product.py drives it tile by tile.

Both factors are described alike. A line is a row of the left factor or a column of the right one, and the
depth is the axis that is summed over.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, NamedTuple, TypeVar

from bigfix._memory._storage import Storage
from bigfix._numbers._sizes import round_up
from bigfix._runtime._device import Runtime
from bigfix._runtime._opencl import Buffer

from ._launching import Vector, described, vector
from ._moduli import Moduli, Rounding, Table

KEPT_TABLES = 32

T = TypeVar("T")
_cache_clearers: list[Callable[[], None]] = []


class Sizes(NamedTuple):
    """The dimensions of a product of two stacks of matrices, or of one tile of it."""

    stack: int
    rows: int
    columns: int
    depth: int


class Submatrix(NamedTuple):
    """The part of a factor or of the result that one tile covers.

    Entry (matrix, line, k) is the element whose flat index is `first` plus its dot product with `strides`. In
    the result, a line is a row and k is the column.
    """

    storage: Storage
    words: int  # how many low words of an entry hold its value
    first: int
    strides: tuple[int, int, int]
    lines: int
    depth: int

    @property
    def arguments(self) -> tuple[Buffer, Vector, Vector]:
        """The three kernel arguments by which cl/matrix/numbers.cl addresses it."""
        return *described(self.storage, self.words), vector(self.first, *self.strides, self.lines, self.depth)


@dataclass(frozen=True)
class Method:
    """One implementation of the product, for a device and a set of primes.

    Costs are in limb products, the unit of `Hardware.rate`. Every tile that a method is given has been
    `padded`.
    """

    prime_bits: ClassVar[int]
    most_depth: ClassVar[int]  # of a tile, so that its sums cannot overflow

    runtime: Runtime
    moduli: Moduli

    @property
    def tile_multiples(self) -> Sizes:
        """The numbers that a tile's dimensions must be multiples of."""
        raise NotImplementedError

    @property
    def bytes_each(self) -> tuple[int, int]:
        """The bytes that all residues of one entry take, in a factor and in the result."""
        raise NotImplementedError

    def entry_cost(self, words: int) -> float:
        """Estimates the cost of converting one entry of this many words to residues, or back."""
        raise NotImplementedError

    @property
    def term_cost(self) -> float:
        """The estimated cost of one multiply-add modulo all the primes."""
        raise NotImplementedError

    def padded(self, sizes: Sizes) -> Sizes:
        return Sizes(*map(round_up, sizes, self.tile_multiples))

    def uploaded(self, table: Table) -> Buffer:
        return self.runtime.upload(table, "the tables of a matrix product")

    def to_rns(self, submatrix: Submatrix, left: bool, tile: Sizes, residues: Buffer) -> None:
        """Fills a buffer with the residues of a submatrix of the left or the right factor."""
        raise NotImplementedError

    def multiply(self, a: Buffer, b: Buffer, tile: Sizes, sums: Buffer, accumulate: bool, sign: int) -> None:
        """Writes `sign` times the product of two buffers of residues to `sums`, or accumulates it there."""
        raise NotImplementedError

    def crt(self, sums: Buffer, tile: Sizes, rounding: Rounding, submatrix: Submatrix) -> None:
        """Converts the sums back by the CRT, rounds them into the result, and marks those that overflow."""
        raise NotImplementedError


def cached_tables(function: Callable[..., T]) -> Callable[..., T]:
    """Caches a function that uploads tables, in a way that `forget_tables` can undo."""
    cached = lru_cache(KEPT_TABLES)(function)
    _cache_clearers.append(cached.cache_clear)
    return cached


def forget_tables() -> None:
    """Drops all cached tables, so that their device memory can be released."""
    for clear in _cache_clearers:
        clear()
