"""The RNS matrix product for any device, with primes of 23 bits.

This is the host's side of cl/matrix/portable.cl, which describes the layout of the residues. It builds the
conversion tables and launches the three kernels. _method.py has the interface, and _moduli.py the arithmetic.
"""

from dataclasses import dataclass

import numpy as np

from bigfix._numbers._marks import Mark
from bigfix._runtime._kernels import kernels
from bigfix._runtime._opencl import Buffer

from ._launching import launch, plain_group
from ._method import Method, Sizes, Submatrix, cached_tables
from ._moduli import Rounding, Table, centred

PASS = 4  # the words that the `crt` kernel sums at once


@dataclass(frozen=True)
class Portable(Method):
    prime_bits, most_depth = 23, 1 << 16

    @property
    def _doubles(self) -> bool:
        """Whether residues are held in doubles, as suits a CPU. Most GPUs multiply integers faster."""
        return self.runtime.hardware.doubles and not self.runtime.hardware.gpu

    @property
    def _dtype(self) -> type:
        return np.float64 if self._doubles else np.int32

    @property
    def _lanes(self) -> int:
        return max(4, self.runtime.hardware.lanes)

    @property
    def _vectors(self) -> int:
        """The vectors across a work-item's tile of sums. 3 fill three quarters of a CPU's registers."""
        return 1 if self.runtime.hardware.gpu else 3

    @property
    def tile_multiples(self) -> Sizes:
        return Sizes(1, self._lanes, self._lanes * self._vectors, 1)

    @property
    def bytes_each(self) -> tuple[int, int]:
        return (self.moduli.length * np.dtype(self._dtype).itemsize,) * 2

    def entry_cost(self, words: int) -> float:
        return (25 + 1.5 * words) * self.term_cost + 15 * words

    @property
    def term_cost(self) -> float:
        return self.moduli.length * (0.4 if self._doubles else 2)

    def uploaded(self, table: Table) -> Buffer:
        return super().uploaded(table.astype(self._dtype))

    def _launch(self, name: str, items: int, cost: float, *arguments: object) -> None:
        macros = {"DOUBLES": self._doubles, "LANES": self._lanes, "VECTORS": self._vectors, "PTX": 0}
        built = kernels(self.runtime, "matrix/portable.cl", **macros, OVERFLOW=f"{Mark.OVERFLOW:d}")
        launch(self.runtime, built[name], items, plain_group(self.runtime), cost, *arguments)

    def _vectors_of(self, lines: int, depth: int) -> tuple[int, int, int]:
        """Returns the number of vectors at one depth, and their strides along the lines and along the depth.

        A GPU has the vectors of neighbouring lines side by side, and a CPU those of consecutive depths.
        """
        groups = lines // self._lanes
        return (groups, 1, groups) if self.runtime.hardware.gpu else (groups, depth, 1)

    def to_rns(self, submatrix: Submatrix, left: bool, tile: Sizes, residues: Buffer) -> None:
        words, vectors = submatrix.words, self._vectors_of(tile.rows if left else tile.columns, tile.depth)
        self._launch(
            "to_residues",
            tile.stack * vectors[0] * tile.depth,
            self._lanes * self.entry_cost(words),
            *(*submatrix.arguments, residues, *vectors),
            *(*_rns_tables(self, words, left), self.moduli.length),
        )

    def multiply(self, a: Buffer, b: Buffer, tile: Sizes, sums: Buffer, accumulate: bool, sign: int) -> None:
        count, entries = self.moduli.length, self.tile_multiples.rows * self.tile_multiples.columns
        self._launch(
            "multiply",
            tile.stack * count * tile.rows * tile.columns // entries,
            entries * tile.depth * self.term_cost / count,
            *(a, *self._vectors_of(tile.rows, tile.depth), b, *self._vectors_of(tile.columns, tile.depth)),
            *(tile.depth, sums, accumulate, sign, _primes(self), count),
        )

    def crt(self, sums: Buffer, tile: Sizes, rounding: Rounding, submatrix: Submatrix) -> None:
        self._launch(
            "crt",
            tile.stack * tile.rows * tile.columns // self._lanes,
            self._lanes * self.entry_cost(rounding.total),
            *(
                sums,
                tile.rows // self._lanes,
                tile.columns // self.tile_multiples.columns,
                self.moduli.length,
            ),
            *(*_crt_tables(self, rounding), rounding.low, rounding.total),
            *submatrix.arguments,
        )


@cached_tables
def _primes(method: Portable) -> Buffer:
    return method.uploaded(method.moduli.primes)


@cached_tables
def _rns_tables(method: Portable, words: int, left: bool) -> tuple[Buffer, Buffer]:
    """Uploads the primes with their offsets for the sign, and the weights of a number's 24-bit limbs."""
    moduli, primes = method.moduli, method.moduli.primes
    powers, starts = moduli.powers(
        moduli.inverse_cofactors() if left else np.ones_like(primes), 24, words // 3 * 4
    )
    padding = (0, 0), (0, -moduli.length % 8)
    tables = np.stack([primes, centred(starts, primes)]), centred(powers, primes)
    return method.uploaded(np.pad(tables[0], padding)), method.uploaded(np.pad(tables[1], padding))


@cached_tables
def _crt_tables(method: Portable, rounding: Rounding) -> tuple[Buffer, Buffer]:
    """Uploads 2**40 / p for each prime, and the cofactors as 16-bit digits."""
    digits = method.moduli.cofactors(rounding.up, rounding.total + PASS).view("<u2")
    return method.uploaded((1 << 40) // method.moduli.primes), method.uploaded(digits)
