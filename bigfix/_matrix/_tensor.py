"""The RNS matrix product on NVIDIA's tensor cores, with primes of 15 bits.

A residue is split into two signed bytes, so a product of residues is three products of bytes by Karatsuba's
method. Both conversions are products of byte matrices too. cl/matrix/planes.cl describes the layout in
memory, with its byte planes and operand tiles, and lists the kernels.

This file launches them, and builds their tables in the order in which a warp's registers take them.
_method.py has the interface, and _moduli.py the arithmetic.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._marks import Mark
from bigfix._runtime._compile import Refused
from bigfix._runtime._kernels import Kernel, kernels
from bigfix._runtime._opencl import Buffer

from ._launching import Vector, launch, slices, vector
from ._method import Method, Sizes, Submatrix, cached_tables
from ._moduli import Rounding, centred

SIDE, STEP_DEPTH, OPERAND_TILE = 128, 64, 8192  # an operand tile's lines, depth and bytes
WEIGHTS = 129, 16512, -128  # of Karatsuba's three products of bytes
CHUNKS = 24, 48, 96  # the choices of how many words of each number to_planes.cl stages at once
PASSES = 20, 28, 36  # the choices of how many word columns crt.cl sums at once
STAGING_WARPS = 8  # in a work-group of to_planes.cl
STAGES = 8  # in the pipeline of multiply_warpgroups.cl

Scalar = TypeVar("Scalar", bound=np.generic)


@dataclass(frozen=True)
class Tensor(Method):
    prime_bits, most_depth = 15, 1 << 16

    @property
    def _warps(self) -> int:
        """The warps in a work-group. Without PTX, as in the tests, a whole work-group imitates one warp."""
        return 4 if self.runtime.hardware.ptx else 1

    @property
    def tile_multiples(self) -> Sizes:
        return Sizes(1, SIDE, 2 * SIDE if self.runtime.hardware.large_local_memory else SIDE, STEP_DEPTH)

    @property
    def bytes_each(self) -> tuple[int, int]:
        return 3 * self.moduli.length, 2 * self.moduli.length

    def entry_cost(self, words: int) -> float:
        return self.moduli.length * (11 + words / 9)

    @property
    def term_cost(self) -> float:
        return self.moduli.length * (0.018 if self.runtime.hardware.large_local_memory else 0.035)

    def _kernel(self, path: str, **macros: object) -> Kernel:
        hardware = self.runtime.hardware
        macros |= {"PTX": hardware.ptx, "SM_75": hardware.sm_75, "LANES": 1}
        (kernel,) = kernels(self.runtime, f"matrix/{path}.cl", **macros).values()
        return kernel

    def _plane_strides(self, tile: Sizes) -> Vector:
        """Returns the strides of operand tiles in bytes, along the lines, depth, primes and planes."""
        count, steps = self.moduli.length, tile.depth // STEP_DEPTH
        return vector(
            steps * count * 3 * OPERAND_TILE, count * 3 * OPERAND_TILE, 3 * OPERAND_TILE, OPERAND_TILE
        )

    @property
    def _sum_strides(self) -> Vector:
        """The distances from a 16-bit sum to its like in the next tile, the next row and the next prime."""
        count = self.moduli.length
        return vector(SIDE * count * SIDE, count * SIDE, SIDE)

    def to_rns(self, submatrix: Submatrix, left: bool, tile: Sizes, residues: Buffer) -> None:
        words, lines = submatrix.words, tile.rows if left else tile.columns
        chunk = next((chunk for chunk in CHUNKS if chunk >= words), CHUNKS[-1])
        warps = STAGING_WARPS if self.runtime.hardware.ptx else 1
        launch(
            self.runtime,
            self._kernel("to_planes", WARPS=warps, CHUNK=chunk),
            tile.stack * lines * tile.depth // 128 * 32 * warps,
            32 * warps,
            4 * self.entry_cost(words) / warps,
            *(*submatrix.arguments, lines // SIDE, residues, self._plane_strides(tile)),
            *(*_rns_tables(self, words, left), self.moduli.length),
        )

    def _product_kernel(self, tile: Sizes) -> tuple[Kernel, bool]:
        """Returns the kernel for a tile, and whether it is the `wgmma` one, which the driver may refuse."""
        hardware = self.runtime.hardware
        if hardware.large_local_memory and not tile.columns % (2 * SIDE):
            with suppress(Refused):
                return self._kernel("multiply_warpgroups", STAGES=STAGES), True
        return self._kernel("multiply_warps", WARPS=self._warps), False

    def multiply(self, a: Buffer, b: Buffer, tile: Sizes, sums: Buffer, accumulate: bool, sign: int) -> None:
        kernel, by_warpgroups = self._product_kernel(tile)
        count, units = self.moduli.length, self.runtime.hardware.units
        entries, group = (2 * SIDE * SIDE, 288) if by_warpgroups else (SIDE * SIDE, 32 * self._warps)
        tasks = tile.stack * count * tile.rows * tile.columns // entries
        cost, strides = entries * tile.depth * self.term_cost / count, self._plane_strides(tile)
        for part in slices(self.runtime, tasks, cost, units):
            items = group * (min(len(part), units) if by_warpgroups else len(part))
            kernel(
                *(
                    items,
                    part.start,
                    part.stop,
                    a,
                    strides,
                    tile.rows // SIDE,
                    b,
                    strides,
                    tile.columns // SIDE,
                ),
                *(tile.depth // STEP_DEPTH, sums, self._sum_strides, accumulate, sign, _ratios(self), count),
                group=group,
                item_cost=int(cost * len(part) / items) + 1,
            )

    def crt(self, sums: Buffer, tile: Sizes, rounding: Rounding, submatrix: Submatrix) -> None:
        # Each pass reads all residues again, which takes as long as some twenty word columns do.
        word_columns = rounding.total - rounding.first_try + 1
        each_pass = min(PASSES, key=lambda each: -(-word_columns // each) * (each + 20))
        launch(
            self.runtime,
            self._kernel("crt", WARPS=self._warps, PASS=each_pass, OVERFLOW=f"{Mark.OVERFLOW:d}"),
            tile.stack * tile.rows * tile.columns,
            32 * self._warps,
            self.entry_cost(rounding.total),
            *(sums, self._sum_strides, tile.rows // SIDE, tile.columns // SIDE, self.moduli.length),
            *(*_crt_tables(self, rounding, each_pass), rounding.low, rounding.total),
            *submatrix.arguments,
        )


def _padded(table: NDArray[Scalar], *multiples: int) -> NDArray[Scalar]:
    return np.pad(table, [(0, -length % each) for length, each in zip(table.shape, multiples, strict=True)])


@cached_tables
def _rns_tables(method: Tensor, words: int, left: bool) -> tuple[Buffer, Buffer]:
    """Uploads what cl/matrix/to_planes.cl needs: each prime's constants, and the weight of each byte."""
    moduli, primes = method.moduli, method.moduli.primes
    scales = WEIGHTS[2] * moduli.inverse_cofactors() if left else np.ones_like(primes)
    powers, starts = moduli.powers(scales, 8, 4 * words)
    shifts = np.frexp(primes)[1].astype(np.int64) - 1
    reducers = np.stack([primes, (1 << 32 + shifts) // primes, shifts, starts], axis=1)
    # A rank is 4 g + q, as in cl/tensor/warp.cl.
    # From [8 words, 4 words, q, byte, 16 primes, 8 primes, g, low or high] to the ranks' registers.
    table = _padded(powers.astype("<u2"), 32, 16).view(np.uint8)
    table = table.reshape(len(table) // 32, 2, 4, 4, -1, 2, 8, 2).transpose(4, 0, 5, 6, 2, 1, 7, 3)
    return method.uploaded(reducers.astype(np.uint32)), method.uploaded(table)


@cached_tables
def _ratios(method: Tensor) -> Buffer:
    """Uploads the ratios of WEIGHTS modulo each prime, in the form that cl/matrix/karatsuba.cl takes."""
    primes = method.moduli.primes[:, None]
    pairs = (WEIGHTS[0], WEIGHTS[1]), (WEIGHTS[1], WEIGHTS[2]), (1, 1)
    ratios = centred(
        np.array([[x * pow(y, -1, p) for x, y in pairs] for p in primes.ravel().tolist()]), primes
    )
    table = np.stack([np.c_[primes, ratios], np.c_[primes, ((ratios << 32) + primes // 2) // primes]], axis=2)
    return method.uploaded(table.astype(np.int32))


def _in_registers(word_columns: NDArray[np.uint8], each_pass: int) -> NDArray[np.uint8]:
    """Reorders a table from [prime, low or high byte of a residue, byte column] for cl/matrix/crt.cl."""
    table = _padded(word_columns, 16, 2, 4 * each_pass)
    # [16 primes, q, 2 primes, prime, low or high, pass, 4 words, word, 2 bytes, byte]
    table = table.reshape(len(table) // 16, 4, 2, 2, 2, -1, each_pass // 4, 4, 2, 2)
    return table.transpose(5, 0, 6, 7, 9, 1, 8, 2, 3, 4).ravel()


@cached_tables
def _crt_tables(method: Tensor, rounding: Rounding, each_pass: int) -> tuple[Buffer, int, Buffer]:
    """Uploads what cl/matrix/crt.cl needs.

    That is the table of its first try followed by the full one, the offset of the full one, and minus the
    product of the primes.
    """
    moduli = method.moduli
    rows = moduli.cofactors(rounding.up, rounding.total)
    fractions = ((1 << 32) // moduli.primes).astype("<u4")[:, None].view(np.uint8)
    # The high byte of a residue meets the same bytes, one column up.
    fractions, cofactors = (
        np.stack([x, np.pad(x, ((0, 0), (1, 0)))[:, :-1]], axis=1) for x in (fractions, rows[:-1])
    )
    first, whole = (
        _in_registers(np.concatenate([fractions, cofactors[..., 4 * start :]], axis=2), each_pass)
        for start in (rounding.first_try, 0)
    )
    return method.uploaded(np.r_[first, whole]), len(first) // 16, method.uploaded(rows[-1])
