"""Reads BIGFIX_TARGET, which limits a GPU to the features of a lesser card.

That works around a driver's fault, and lets one card test the code paths of others.
"""

import os
from typing import NamedTuple

VARIABLE = "BIGFIX_TARGET"


class Target(NamedTuple):
    """The limits of a kind of card. `sm` is NVIDIA's compute capability, or (0, 0) for another maker's."""

    sm: tuple[int, int]
    local_memory: int = 48 << 10
    largest_group: int = 1024
    fast_doubles: bool = False


TARGETS = {
    "portable": Target((0, 0), 32 << 10, 256),
    "sm_70": Target((7, 0), fast_doubles=True),
    "sm_75": Target((7, 5)),
    "sm_89": Target((8, 9)),
}


def chosen() -> str:
    """Returns the name of the chosen target, or "" if the variable is not set."""
    name = os.environ.get(VARIABLE, "").strip().lower()
    if name and name not in TARGETS:
        raise ValueError(f"{VARIABLE} must be one of {', '.join(TARGETS)}, not {os.environ[VARIABLE]!r}")
    return name
