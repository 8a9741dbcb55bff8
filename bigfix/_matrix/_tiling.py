"""Plans an RNS matrix product: chooses its implementation, and tiles whose residues fit a memory budget.

Residues take several times the memory of the numbers, so a large product cannot convert its factors whole.
Smaller tiles convert the same entries more often, and so each candidate's cost is estimated.
"""

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

from bigfix._runtime._device import Runtime

from ._method import Method, Sizes
from ._moduli import Moduli, Rounding
from ._portable import Portable
from ._tensor import Tensor

LAUNCH_SECONDS = 20e-6


class Work(NamedTuple):
    """Everything that the cost of a product depends on."""

    sizes: Sizes
    words: tuple[int, int]  # of the factors' entries
    parts: tuple[int, int]  # 2 for a complex factor
    bits: int  # no sum is over 2**bits in size
    rounding: Rounding


class Tiling(NamedTuple):
    """The plan for a product, with its estimated cost."""

    method: Method
    tile: Sizes  # the largest one, padded
    cost: float  # in limb products


def buffer_bytes(method: Method, tile: Sizes) -> tuple[int, int, int]:
    """Returns the bytes of a tile's residues, for one part of the left factor, the right one and the sums."""
    factor, result = (tile.stack * size for size in method.bytes_each)
    return (
        factor * tile.rows * tile.depth,
        factor * tile.columns * tile.depth,
        result * tile.rows * tile.columns,
    )


def _cost(method: Method, work: Work, tile: Sizes) -> float:
    """Estimates the cost of the whole product in such tiles, in limb products.

    The left factor is converted again for each column of tiles. The right one's residues serve a whole column
    of tiles, unless the depth is cut too.
    """
    stack, rows, columns, depth = method.padded(work.sizes)
    counts = Sizes(*(-(-size // step) for size, step in zip(work.sizes, tile, strict=True)))
    a, b = (parts * method.entry_cost(words) for parts, words in zip(work.parts, work.words, strict=True))
    crt = max(work.parts) * method.entry_cost(work.rounding.total - work.rounding.first_try)
    entries = (
        a * rows * depth * counts.columns
        + b * columns * depth * (counts.rows if counts.depth > 1 else 1)
        + crt * rows * columns * counts.depth
    )
    terms = math.prod(work.parts) * rows * columns * depth * method.term_cost
    launches = (sum(work.parts) + math.prod(work.parts) + max(work.parts)) * math.prod(counts)
    return stack * (entries + terms) + launches * LAUNCH_SECONDS * method.runtime.hardware.rate


def _halvings(size: int, unit: int, most: int) -> list[int]:
    """Lists `size`, its half, its quarter and so on, each rounded up to `unit`, but none over `most`."""
    steps = {-(-size // (unit << halvings)) * unit for halvings in range((size // unit).bit_length() + 1)}
    return sorted(step for step in steps if step <= most)


def _tiling(method: Method, work: Work, budget: int) -> Tiling | None:
    """Returns the cheapest tiling for one method whose residues fit `budget` bytes, if there is one."""
    largest = method.runtime.hardware.largest_buffer

    def fits(tile: Sizes) -> bool:
        sizes = buffer_bytes(method, tile)
        needed = sum(size * parts for size, parts in zip(sizes, (*work.parts, max(work.parts)), strict=True))
        return needed <= budget and max(sizes) <= largest

    whole = method.padded(work.sizes)
    if whole.depth <= method.most_depth and fits(whole):
        return Tiling(method, whole, _cost(method, work, whole))
    limits = Sizes(*whole[:3], method.most_depth)
    stacks, *others = map(_halvings, work.sizes, method.tile_multiples, limits)
    # A stack is cut down to single matrices before any of them is cut.
    tiles = [Sizes(stack, *whole[1:3], others[2][-1]) for stack in stacks]
    tiles += [Sizes(1, *sizes) for sizes in itertools.product(*others)]
    tilings = (Tiling(method, tile, _cost(method, work, tile)) for tile in tiles if fits(tile))
    return min(tilings, key=lambda tiling: tiling.cost, default=None)


def methods(runtime: Runtime) -> list[type[Method]]:
    return [Tensor, Portable] if runtime.hardware.tensor_cores else [Portable]


@lru_cache(maxsize=256)
def cheapest(runtime: Runtime, work: Work, budget: int) -> Tiling | None:
    """Returns the cheapest plan, or None if the numbers are too wide or no tile fits `budget` bytes."""
    kinds = ((kind, Moduli.holding(work.bits, kind.prime_bits)) for kind in methods(runtime))
    tilings = (_tiling(kind(runtime, moduli), work, budget) for kind, moduli in kinds if moduli)
    return min(filter(None, tilings), key=lambda tiling: tiling.cost, default=None)
