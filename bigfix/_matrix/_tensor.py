"""Residues of 15 bits, on NVIDIA's tensor cores. cl/matrix/planes.cl leads to the kernels."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._marks import Mark
from bigfix._runtime._compile import Refused
from bigfix._runtime._kernels import Kernel, kernels

from ._launching import launch, slices, vector
from ._method import Method, Piece, Sizes, kept
from ._moduli import Rounding, centred

SIDE, STEP, SLAB = 128, 64, 8192  # a slab's lines, depth and bytes
WEIGHTS = 129, 16512, -128  # of the products of the three planes
CHUNKS = 24, 48, 96  # words that a work-group stages at once
PASSES = 20, 28, 36  # slots that a warp sums at once
STAGING_WARPS = 8
STAGES = 8


@dataclass(frozen=True)
class Tensor(Method):
    prime_bits, most_depth = 15, 1 << 16

    @property
    def _warps(self) -> int:
        """In a work-group. Without PTX, as in the tests, a whole work-group imitates one warp."""
        return 4 if self.runtime.hardware.ptx else 1

    @property
    def units(self) -> Sizes:
        return Sizes(1, SIDE, 2 * SIDE if self.runtime.hardware.large_local_memory else SIDE, STEP)

    @property
    def bytes_each(self) -> tuple[int, int]:
        return 3 * self.moduli.length, 2 * self.moduli.length

    def entry_cost(self, words: int) -> float:
        return self.moduli.length * (11 + words / 9)

    @property
    def term_cost(self) -> float:
        return self.moduli.length * (0.018 if self.runtime.hardware.large_local_memory else 0.035)

    def _kernel(self, path: str, **macros: object) -> Kernel:
        ptx = self.runtime.hardware.ptx
        (kernel,) = kernels(self.runtime, f"matrix/{path}.cl", PTX=ptx, LANES=1, **macros).values()
        return kernel

    def _plane_steps(self, tile: Sizes) -> Any:
        """In bytes, from one slab to that of the next lines, depth, prime and plane."""
        count, steps = self.moduli.length, tile.depth // STEP
        return vector(steps * count * 3 * SLAB, count * 3 * SLAB, 3 * SLAB, SLAB)

    @property
    def _sum_steps(self) -> Any:
        """From one sum to that of the next tile, row and prime."""
        count = self.moduli.length
        return vector(SIDE * count * SIDE, count * SIDE, SIDE)

    def convert(self, piece: Piece, left: bool, tile: Sizes, residues: Any) -> None:
        words, lines = piece.words, tile.rows if left else tile.columns
        chunk = next((chunk for chunk in CHUNKS if chunk >= words), CHUNKS[-1])
        warps = STAGING_WARPS if self.runtime.hardware.ptx else 1
        launch(
            self.runtime,
            self._kernel("to_planes", WARPS=warps, CHUNK=chunk),
            tile.stack * lines * tile.depth // 128 * 32 * warps,
            32 * warps,
            4 * self.entry_cost(words) / warps,
            *(*piece.arguments, lines // SIDE, residues, self._plane_steps(tile)),
            *(*_forward_tables(self, words, left), self.moduli.length),
        )

    def _product_kernel(self, tile: Sizes) -> tuple[Kernel, bool]:
        """Whether it is the one for warpgroups, which gives way if the driver cannot build it."""
        hardware = self.runtime.hardware
        if hardware.large_local_memory and not tile.columns % (2 * SIDE):
            with suppress(Refused):
                return self._kernel("multiply_warpgroups", STAGES=STAGES), True
        return self._kernel("multiply_warps", WARPS=self._warps), False

    def multiply(self, a: Any, b: Any, tile: Sizes, sums: Any, keep: bool, sign: int) -> None:
        (kernel, wide), count, units = (
            self._product_kernel(tile),
            self.moduli.length,
            self.runtime.hardware.units,
        )
        entries, group = (2 * SIDE * SIDE, 288) if wide else (SIDE * SIDE, 32 * self._warps)
        tasks = tile.stack * count * tile.rows * tile.columns // entries
        cost, steps = entries * tile.depth * self.term_cost / count, self._plane_steps(tile)
        for part in slices(self.runtime, tasks, cost, units):
            items = group * (min(len(part), units) if wide else len(part))
            kernel(
                *(items, part.start, part.stop, a, steps, tile.rows // SIDE, b, steps, tile.columns // SIDE),
                *(tile.depth // STEP, sums, self._sum_steps, keep, sign, _ratios(self), count),
                group=group,
                item_cost=int(cost * len(part) / items) + 1,
            )

    def rebuild(self, sums: Any, tile: Sizes, rounding: Rounding, piece: Piece) -> None:
        # Each pass reads all residues again, which takes as long as some twenty slots do.
        slots = rounding.total - rounding.first_try + 1
        each_pass = min(PASSES, key=lambda each: -(-slots // each) * (each + 20))
        launch(
            self.runtime,
            self._kernel("from_sums", WARPS=self._warps, PASS=each_pass, OVERFLOW=f"{Mark.OVERFLOW:d}"),
            tile.stack * tile.rows * tile.columns,
            32 * self._warps,
            self.entry_cost(rounding.total),
            *(sums, self._sum_steps, tile.rows // SIDE, tile.columns // SIDE, self.moduli.length),
            *(*_backward_tables(self, rounding, each_pass), rounding.low, rounding.total),
            *piece.arguments,
        )


def _padded(table: NDArray[Any], *multiples: int) -> NDArray[Any]:
    return np.pad(table, [(0, -length % each) for length, each in zip(table.shape, multiples, strict=True)])


@kept
def _forward_tables(method: Tensor, words: int, left: bool) -> tuple[Any, Any]:
    moduli, primes = method.moduli, method.moduli.primes
    scales = WEIGHTS[2] * moduli.over_cofactors() if left else np.ones_like(primes)
    powers, starts = moduli.powers(scales, 8, 4 * words)
    shifts = np.frexp(primes)[1].astype(np.int64) - 1
    reducers = np.stack([primes, (1 << 32 + shifts) // primes, shifts, starts], axis=1)
    # From [8 words, 4 words, q, byte, 16 primes, 8 primes, g, low or high] to the members' registers.
    table = _padded(powers.astype("<u2"), 32, 16).view(np.uint8)
    table = table.reshape(len(table) // 32, 2, 4, 4, -1, 2, 8, 2).transpose(4, 0, 5, 6, 2, 1, 7, 3)
    return method.uploaded(reducers.astype(np.uint32)), method.uploaded(table)


@kept
def _ratios(method: Tensor) -> Any:
    """As in cl/matrix/folding.cl."""
    primes = method.moduli.primes[:, None]
    pairs = (WEIGHTS[0], WEIGHTS[1]), (WEIGHTS[1], WEIGHTS[2]), (1, 1)
    ratios = centred(
        np.array([[x * pow(y, -1, p) for x, y in pairs] for p in primes.ravel().tolist()]), primes
    )
    table = np.stack([np.c_[primes, ratios], np.c_[primes, ((ratios << 32) + primes // 2) // primes]], axis=2)
    return method.uploaded(table.astype(np.int32))


def _in_registers(slots: NDArray[np.uint8], each_pass: int) -> NDArray[np.uint8]:
    """From [prime, low or high byte of a residue, byte column] to the order of cl/matrix/from_sums.cl."""
    table = _padded(slots, 16, 2, 4 * each_pass)
    # [16 primes, q, 2 primes, prime, low or high, pass, 4 slots, slot, 2 bytes, byte]
    table = table.reshape(len(table) // 16, 4, 2, 2, 2, -1, each_pass // 4, 4, 2, 2)
    return table.transpose(5, 0, 6, 7, 9, 1, 8, 2, 3, 4).ravel()


@kept
def _backward_tables(method: Tensor, rounding: Rounding, each_pass: int) -> tuple[Any, int, Any]:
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
