"""What a plan is before its kernels are compiled, and before _checked.py has wrapped it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from bigfix._memory._storage import Storage
from bigfix._runtime._verdict import Verdict

from ._launch import Compiled

# A plan takes the inputs, the scalars, and the outputs, which it fills.
Plan = Callable[[Sequence[Storage], Sequence[int], Sequence[Storage]], None]


class Unchecked(NamedTuple):
    """A plan whose results may be trusted only once all of its kernels have passed their checks."""

    run: Plan
    verdicts: Sequence[Verdict]


class Prepared(NamedTuple):
    """A kernel that has been chosen for a stage. `finished` may be called once `to_compile` is built."""

    description: str
    to_compile: Sequence[Compiled]
    finished: Callable[[], Unchecked]
