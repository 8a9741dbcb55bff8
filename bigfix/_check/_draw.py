"""Draws a case's format, batch and operands, and counts its wrong results."""

import random
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

import bigfix as bf
from bigfix._memory._transfer import download, read_marks
from bigfix._numbers._convert import raw_words
from bigfix._numbers._marks import Mark
from bigfix._numbers._types import Format
from bigfix._runtime._hardware import Hardware

from ._oracle import Outcome, fit

ROWS = 24  # of operands, that gmpy2 computes. A batch repeats them in random order.
SIZES = 1, 5, 63, 64, 300, 2000, 9000, 70_000
SECONDS = 0.1  # that a batch may take, by the device's guessed rate
MOST_BATCH_BITS = 1 << 27


def _signed(value: int, bits: int) -> int:
    value &= (1 << bits) - 1
    return value - (value >> bits - 1 << bits)


def awkward(rng: random.Random, bits: int) -> int:
    """Uniform bits, edge limbs, or long runs of ones and zeros, of either sign."""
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


class Draw(random.Random):
    """One case. `words` describe it, and grow as it is drawn."""

    def __init__(self, seed: str, hardware: Hardware, reach: float, tell: Callable[[str], None]) -> None:
        """`reach`, from 0 to 1, is how far widths go towards their most."""
        super().__init__(seed)
        self.hardware, self._reach, self._tell = hardware, reach, tell
        self.words: list[str] = []
        self.results = self.wrong = 0

    def note(self, words: str) -> None:
        self.words.append(words)
        self._tell(", ".join(self.words))

    def format(self, most_bits: int, whole: bool = False) -> Format:
        """A CPU gets numbers a quarter as wide."""
        groups = most_bits / 96 / (1 if self.hardware.gpu else 4)
        bits = 96 * round(groups ** (self._reach * self.random() ** 0.7))
        fmt = Format(bits, bits if whole else self.choice([24, 24, 48, 72]))
        self.note(f"{bits:,} bits")
        return fmt

    def raws(self, fmt: Format, count: int = ROWS) -> list[int]:
        """Most are near one in size, so that results have values."""
        near_one = fmt.frac_bits + 3 if fmt.frac_bits else fmt.bits
        lengths = self.choices([near_one, fmt.bits, 0], [6, 1, 1], k=count)
        return [awkward(self, length or self.randint(1, fmt.bits)) for length in lengths]

    def picks(self, shape: Any, rows: int = ROWS) -> Any:
        return np.random.default_rng(self.getrandbits(64)).integers(rows, size=shape)

    def batch(self, fmt: Format, products: float = 1) -> Any:
        """The row of each element, for an operation that takes about so many products."""
        cost = products * (fmt.bits / 24) ** 2
        most = min(MOST_BATCH_BITS / fmt.bits, SECONDS * self.hardware.rate / cost)
        size = self.choice([size for size in SIZES if size <= max(5, most)])
        self.note(f"{size:,} elements")
        return self.picks(size)

    def array(self, raws: Sequence[int], fmt: Format, picks: Any) -> Any:
        words = raw_words(np.array(raws, object), fmt.bits)
        return bf.from_words(words[picks], bits=fmt.bits, int_bits=fmt.int_bits)

    def compare(self, array: Any, outcomes: Collection[Outcome], picks: Any = None) -> None:
        """Every element with the outcome of its row. By default each has a row of its own."""
        storage = array._storage
        bits, picks = 32 * storage.dtype.words, np.arange(len(outcomes)) if picks is None else np.ravel(picks)
        outcomes = [fit(outcome, bits) for outcome in outcomes]
        marks = np.array([Mark[x] if isinstance(x, str) else 0 for x in outcomes])[picks]
        words = raw_words(np.array([0 if isinstance(x, str) else int(x) for x in outcomes], object), bits)
        differ = (download(storage).reshape(storage.size, -1) != words[picks]).any(axis=1)
        self.results += len(picks)
        self.wrong += int(((read_marks(storage).ravel() != marks) | differ & (marks == 0)).sum())
