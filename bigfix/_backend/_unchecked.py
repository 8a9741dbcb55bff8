"""A plan before _checked.py has wrapped it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from bigfix._memory._storage import Storage
from bigfix._runtime._verdict import Verdict

# Takes the inputs, the scalars as 16 bytes each, and the outputs, which it fills.
Plan = Callable[[Sequence[Storage], Sequence[bytes], Sequence[Storage]], None]


class Unchecked(NamedTuple):
    """A plan whose results count only as far as the verdicts on its kernels say."""

    run: Plan
    verdicts: Sequence[Verdict]
