"""How long work says where it stands."""

from collections.abc import Callable

# Called with the name of a stage, how much of it is done, and how much there is (None if unknown).
Report = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    pass
