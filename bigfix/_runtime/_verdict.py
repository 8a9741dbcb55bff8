"""What is known of whether one compiled kernel gives right results. It is kept with the binary."""

import atexit
import json
from collections import Counter

from . import _cache

ENOUGH = 64  # different elements. A fault that spoils one in eight then gets past once in 5,000 times.
# After so many calls in a row with no element that is new, only one call in RARELY is checked.
PATIENCE, RARELY = 32, 256


class Verdict:
    """`subject` names the kernel to a user. `seconds` is how long it has just taken to build."""

    def __init__(self, key: str, subject: str, seconds: float) -> None:
        self._key, self.subject, self.seconds = key, subject, seconds
        self.failed, cases = json.loads(_cache.load(key) or "[false, []]")
        self.cases: set[int] = set(cases)  # hashes of the operands for which it was right
        self.passed = not self.failed and len(self.cases) >= ENOUGH
        self._idle: Counter[int] = Counter()

    def is_due(self, size: int) -> bool:
        """Whether a call on so many elements is to be checked. A batch of another size may have news."""
        calls = self._idle[size.bit_length()]
        self._idle[size.bit_length()] += 1
        return not self.passed and (calls < PATIENCE or not calls % RARELY)

    def credit(self, cases: set[int]) -> None:
        if self.failed or cases <= self.cases:
            return
        self.cases |= cases
        self._idle.clear()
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
        if self.failed or not (_cache.load(self._key) or b"").startswith(b"[true"):  # in another process
            _cache.store(self._key, json.dumps([self.failed, list(self.cases)[:ENOUGH]]).encode())


_unstored: set[Verdict] = set()


@atexit.register
def _store_progress() -> None:
    for verdict in list(_unstored):
        verdict._store()
