"""The record of one compiled kernel's checks against the host, which is cached beside its binary."""

import atexit
import json
from collections import Counter

from . import _cache

ENOUGH = 64  # distinct operands to pass. A fault that spoils one in eight then gets past once in 5,000 times.
# After PATIENCE calls in a row that bring no new operands, only one call in RARELY is checked.
PATIENCE, RARELY = 32, 256


class Verdict:
    """Whether a kernel has `passed` its checks, has `failed` one, or is still being checked.

    It passes once it has been right on ENOUGH distinct operands, over any number of calls and processes.
    `subject` describes the kernel in messages. `seconds` is the time that it has just taken to build, from
    which its first check gets a budget.
    """

    def __init__(self, key: str, subject: str, seconds: float) -> None:
        self._key, self.subject, self.seconds = key, subject, seconds
        self.failed, cases = json.loads(_cache.load(key) or "[false, []]")
        self.cases: set[int] = set(cases)  # hashes of the operands for which it was right
        self.passed = not self.failed and len(self.cases) >= ENOUGH
        self._stale_calls: Counter[int] = Counter()
        self._samples: Counter[int] = Counter()

    def is_due(self, size: int) -> bool:
        """Counts a call on `size` elements, and returns whether to check it.

        Calls are counted apart for each power of two, since a batch of another size probably has new
        operands.
        """
        calls = self._stale_calls[size.bit_length()]
        self._stale_calls[size.bit_length()] += 1
        return not self.passed and (calls < PATIENCE or not calls % RARELY)

    def count_sample(self, size: int) -> int:
        """Counts a sample of `size` results, and returns how many this process has taken before."""
        self._samples[size] += 1
        return self._samples[size] - 1

    def credit(self, cases: set[int]) -> None:
        """Records that the kernel was right on the operands with these hashes."""
        if self.failed or cases <= self.cases:
            return
        self.cases |= cases
        self._stale_calls.clear()
        self.passed = len(self.cases) >= ENOUGH
        if self.passed:
            self._store()
        else:
            _unstored.add(self)

    def fail(self) -> None:
        self.failed, self.passed = True, False
        self._store()

    def _store(self) -> None:
        _unstored.discard(self)
        # Never overwrite a failure that another process has stored.
        if self.failed or not (_cache.load(self._key) or b"").startswith(b"[true"):
            _cache.store(self._key, json.dumps([self.failed, list(self.cases)[:ENOUGH]]).encode())


_unstored: set[Verdict] = set()  # those with progress short of a pass, which is stored at exit


@atexit.register
def _store_progress() -> None:
    for verdict in list(_unstored):
        verdict._store()
