"""BIGFIX_TARGET: a lesser card that a GPU is planned as."""

import os
from typing import NamedTuple

VARIABLE = "BIGFIX_TARGET"


class Target(NamedTuple):
    """What such a card has at most. `sm` is (0, 0) for another maker's."""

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
    """Its name, or "" if there is none."""
    name = os.environ.get(VARIABLE, "").strip().lower()
    if name and name not in TARGETS:
        raise ValueError(f"{VARIABLE} must be one of {', '.join(TARGETS)}, not {os.environ[VARIABLE]!r}")
    return name
