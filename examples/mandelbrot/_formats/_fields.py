"""Gives typed access to the settings of a location file, whatever its syntax.

It records which settings have been read, so that the user can be told of those that were not applied.
"""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from .._model._parsing import as_text, parse_count, parse_number
from .._model._view import View


def another_fractal(because: str) -> ValueError:
    """Returns the error for a file with a formula that bigfix does not read."""
    return ValueError(
        f"it describes another fractal ({because}), which bigfix does not read from such a file"
    )


def stretch_factor(doublings: Decimal) -> float:
    return float(2 ** min(float(doublings), 100))  # past what View takes, and it will say so


def same_centre(a: View, b: View) -> bool:
    """Tells whether two views have one centre and fractal, as a file's period and reference point need."""
    return (a.re, a.im, a._formula, a.julia) == (b.re, b.im, b._formula, b.julia)


class Fields:
    """Wraps a file's settings by key. Reading one marks it as used."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values
        self._used: set[str] = set()

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str, default: Any) -> Any:
        self._used.add(key)
        return self._values.get(key, default)

    def peek(self, key: str, default: Any) -> Any:
        """Returns a setting without marking it as used."""
        return self._values.get(key, default)

    def number(self, key: str, default: str | float) -> Decimal:
        return parse_number(key, self.get(key, default))

    def count(self, key: str, default: int) -> int:
        return parse_count(key, self.get(key, default))

    def flag(self, key: str) -> bool:
        if (value := self.get(key, False)) not in (True, False):
            raise ValueError(f"{key} must be true or false, not {as_text(value)[:40]!r}")
        return bool(value)

    def is_at(self, key: str, neutral: object) -> bool:
        """Tells whether the setting is absent, empty or equal to `neutral`."""
        value = self._values.get(key, "")
        try:
            return bool(value in ("", [], neutral) or parse_number(key, value) == neutral)
        except ValueError:
            return False

    def require(self, key: str, plain: int) -> None:
        """Refuses the file as another fractal's, unless the setting is absent or equal to `plain`."""
        if self.number(key, plain) != plain:
            raise another_fractal(f"{key} is {as_text(self._values[key])[:40]}")

    def require_location(self, *keys: str) -> None:
        if not any(key in self for key in keys):
            raise ValueError(f"it holds no location: none of {', '.join(keys)} is set")

    def unapplied(self, neutral: Mapping[str, object], harmless: Iterable[str]) -> list[str]:
        """Returns the keys that were never read, although they would change the picture.

        A key does not if it has its `neutral` value, which is 0 by default, or if it or its table is
        `harmless`.
        """
        skipped = self._used.union(harmless)
        return [
            key
            for key in self._values
            if not {key, key.partition(".")[0]} & skipped and not self.is_at(key, neutral.get(key, 0))
        ]
