"""Draws the random format, batch and operands of one case of `bigfix check`, and counts its wrong results."""

import random
from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

import bigfix as bf
from bigfix._memory._transfer import download, read_marks
from bigfix._numbers._convert import raw_words
from bigfix._numbers._marks import Mark
from bigfix._numbers._types import Format
from bigfix._runtime._hardware import Hardware

from ._oracle import Outcome, fit

ROWS = 24  # distinct sets of operands, for gmpy2 to compute. A batch repeats them in random order.
SIZES = 1, 5, 63, 64, 300, 2000, 9000, 70_000  # of a batch
SECONDS = 0.1  # the longest that a batch may take, by the device's estimated rate
MOST_BATCH_BITS = 1 << 27

Picks = NDArray[np.int64]  # for each element of a batch, the index of its row of operands


def _signed(value: int, bits: int) -> int:
    value &= (1 << bits) - 1
    return value - (value >> bits - 1 << bits)


def awkward(rng: random.Random, bits: int) -> int:
    """Returns a signed integer that stresses carries.

    It is uniform, or made of edge values of 24 or 32 bits, or has long runs of ones and zeros.
    """
    style = rng.randrange(4)
    if style == 0:
        return _signed(rng.getrandbits(bits), bits)
    if style == 3:
        return _signed(
            sum((1 << rng.randrange(bits)) * rng.choice((1, -1)) for _ in range(rng.randrange(6))), bits
        )
    size = (3, 4)[style - 1]
    top = 1 << 8 * size
    edges = [n.to_bytes(size, "little") for n in (0, 1, top // 2 - 1, top // 2, top - 2, top - 1, top - 1)]
    return _signed(int.from_bytes(b"".join(rng.choices(edges, k=bits // 8 // size + 1)), "little"), bits)


class Case(random.Random):
    """One test case: a seeded random generator that also keeps the case's description and its score.

    `reach`, from 0 to 1, is the share of the range of widths that it draws from, on a logarithmic scale.
    `on_progress` gets the description whenever that grows.
    """

    def __init__(
        self, seed: str, hardware: Hardware, reach: float, on_progress: Callable[[str], None]
    ) -> None:
        super().__init__(seed)
        self.hardware, self._reach, self._on_progress = hardware, reach, on_progress
        self.description: list[str] = []
        self.results = self.wrong = 0

    def note(self, text: str) -> None:
        self.description.append(text)
        self._on_progress(", ".join(self.description))

    def format(self, most_bits: int, whole: bool = False) -> Format:
        """Draws a format of up to `most_bits`, or a quarter of that on a CPU. `whole` means integers."""
        groups = most_bits / 96 / (1 if self.hardware.gpu else 4)
        bits = 96 * round(groups ** (self._reach * self.random() ** 0.7))
        fmt = Format(bits, bits if whole else self.choice([24, 24, 48, 72]))
        self.note(f"{bits:,} bits")
        return fmt

    def raws(self, fmt: Format, count: int = ROWS) -> list[int]:
        """Draws raw integers. Most stand for numbers near 1, so that results seldom overflow."""
        near_one = fmt.frac_bits + 3 if fmt.frac_bits else fmt.bits
        lengths = self.choices([near_one, fmt.bits, 0], [6, 1, 1], k=count)
        return [awkward(self, length or self.randint(1, fmt.bits)) for length in lengths]

    def picks(self, shape: int | Sequence[int], rows: int = ROWS) -> Picks:
        return np.random.default_rng(self.getrandbits(64)).integers(rows, size=shape)

    def batch(self, fmt: Format, products: float = 1) -> Picks:
        """Draws a batch size to suit an operation of about `products` multiplications, and its picks."""
        cost = products * (fmt.bits / 24) ** 2
        most = min(MOST_BATCH_BITS / fmt.bits, SECONDS * self.hardware.rate / cost)
        size = self.choice([size for size in SIZES if size <= max(5, most)])
        self.note(f"{size:,} elements")
        return self.picks(size)

    def array(self, raws: Sequence[int], fmt: Format, picks: Picks) -> bf.Array:
        words = raw_words(np.array(raws, object), fmt.bits)
        return bf.from_words(words[picks], bits=fmt.bits, int_bits=fmt.int_bits)

    def compare(self, array: bf.Array, outcomes: Collection[Outcome], picks: Picks | None = None) -> None:
        """Compares each element and its mark with `outcomes[picks]`, by default with all in order."""
        storage = array._storage
        bits, picks = 32 * storage.dtype.words, np.arange(len(outcomes)) if picks is None else np.ravel(picks)
        outcomes = [fit(outcome, bits) for outcome in outcomes]
        marks = np.array([Mark[x] if isinstance(x, str) else 0 for x in outcomes])[picks]
        words = raw_words(np.array([0 if isinstance(x, str) else int(x) for x in outcomes], object), bits)
        differ = (download(storage).reshape(storage.size, -1) != words[picks]).any(axis=1)
        self.results += len(picks)
        self.wrong += int(((read_marks(storage).ravel() != marks) | differ & (marks == 0)).sum())
