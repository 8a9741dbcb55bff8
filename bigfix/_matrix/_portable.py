"""Residues of 23 bits, on any device. cl/matrix/portable.cl has the kernels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bigfix._numbers._marks import Mark
from bigfix._runtime._kernels import kernels

from ._launching import launch, plain_group
from ._method import Method, Piece, Sizes, kept
from ._moduli import Rounding, centred

PASS = 4  # as in the kernel


@dataclass(frozen=True)
class Portable(Method):
    prime_bits, most_depth = 23, 1 << 16

    @property
    def _doubles(self) -> bool:
        """Most GPUs multiply integers faster."""
        return self.runtime.hardware.doubles and not self.runtime.hardware.gpu

    @property
    def _dtype(self) -> type:
        return np.float64 if self._doubles else np.int32

    @property
    def _lanes(self) -> int:
        return max(4, self.runtime.hardware.lanes)

    @property
    def _vectors(self) -> int:
        """Across a tile of sums, which then fills three quarters of a CPU's registers."""
        return 1 if self.runtime.hardware.gpu else 3

    @property
    def units(self) -> Sizes:
        return Sizes(1, self._lanes, self._lanes * self._vectors, 1)

    @property
    def bytes_each(self) -> tuple[int, int]:
        return (self.moduli.length * np.dtype(self._dtype).itemsize,) * 2

    def entry_cost(self, words: int) -> float:
        return (25 + 1.5 * words) * self.term_cost + 15 * words

    @property
    def term_cost(self) -> float:
        return self.moduli.length * (0.4 if self._doubles else 2)

    def uploaded(self, table: Any) -> Any:
        return super().uploaded(table.astype(self._dtype))

    def _launch(self, name: str, items: int, cost: float, *arguments: Any) -> None:
        macros = {"DOUBLES": self._doubles, "LANES": self._lanes, "VECTORS": self._vectors, "PTX": 0}
        built = kernels(self.runtime, "matrix/portable.cl", **macros, OVERFLOW=f"{Mark.OVERFLOW:d}")
        launch(self.runtime, built[name], items, plain_group(self.runtime), cost, *arguments)

    def _vectors_of(self, lines: int, depth: int) -> tuple[int, int, int]:
        """How many there are at one depth, and the steps from one to the next in lines and in depth."""
        groups = lines // self._lanes
        return (groups, 1, groups) if self.runtime.hardware.gpu else (groups, depth, 1)

    def convert(self, piece: Piece, left: bool, tile: Sizes, residues: Any) -> None:
        words, vectors = (
            piece.words,
            self._vectors_of(tile.rows if left else tile.columns, tile.depth),
        )
        self._launch(
            "to_residues",
            tile.stack * vectors[0] * tile.depth,
            self._lanes * self.entry_cost(words),
            *(*piece.arguments, residues, *vectors),
            *(*_forward_tables(self, words, left), self.moduli.length),
        )

    def multiply(self, a: Any, b: Any, tile: Sizes, sums: Any, keep: bool, sign: int) -> None:
        count, entries = self.moduli.length, self.units.rows * self.units.columns
        self._launch(
            "multiply",
            tile.stack * count * tile.rows * tile.columns // entries,
            entries * tile.depth * self.term_cost / count,
            *(a, *self._vectors_of(tile.rows, tile.depth), b, *self._vectors_of(tile.columns, tile.depth)),
            *(tile.depth, sums, keep, sign, _primes(self), count),
        )

    def rebuild(self, sums: Any, tile: Sizes, rounding: Rounding, piece: Piece) -> None:
        self._launch(
            "rebuild",
            tile.stack * tile.rows * tile.columns // self._lanes,
            self._lanes * self.entry_cost(rounding.total),
            *(sums, tile.rows // self._lanes, tile.columns // self.units.columns, self.moduli.length),
            *(*_backward_tables(self, rounding), rounding.low, rounding.total),
            *piece.arguments,
        )


@kept
def _primes(method: Portable) -> Any:
    return method.uploaded(method.moduli.primes)


@kept
def _forward_tables(method: Portable, words: int, left: bool) -> tuple[Any, Any]:
    moduli, primes = method.moduli, method.moduli.primes
    powers, starts = moduli.powers(
        moduli.over_cofactors() if left else np.ones_like(primes), 24, words // 3 * 4
    )
    padding = (0, 0), (0, -moduli.length % 8)
    tables = np.stack([primes, centred(starts, primes)]), centred(powers, primes)
    return method.uploaded(np.pad(tables[0], padding)), method.uploaded(np.pad(tables[1], padding))


@kept
def _backward_tables(method: Portable, rounding: Rounding) -> tuple[Any, Any]:
    digits = method.moduli.cofactors(rounding.up, rounding.total + PASS).view("<u2")
    return method.uploaded((1 << 40) // method.moduli.primes), method.uploaded(digits)
