"""Holds the settings with which the program Kalles Fraktaler maps a count to an entry of its palette."""

import math
from typing import Any, NamedTuple

PLACES = 1024  # the entries of its palette
METHODS = 12  # kernels/colour.cl names them
ANALYTIC = 7  # the `Differences` that take slopes from the derivative, and not from the neighbours
MOST_WAVES = 64


class Kalles(NamedTuple):
    """Each field but the last two has the name and the meaning of a key in a .kfr file.

    The defaults are what a stored text means where it leaves a setting out, as those of format version 2 do.
    """

    ColorMethod: float = 0
    IterDiv: float = 1
    ColorOffset: float = 0
    Smooth: float = 1
    Flat: float = 0
    SlopePower: float = 50
    Differences: float = ANALYTIC
    InvTransition: float = 0
    BlendMC: float = 0
    MultiColors: str = ""  # each wave as period:kind, with commas between
    shift: float = 0  # is added to our smooth count
    gain: float = math.log2(math.e)  # an analytic slope is this over the distance estimate

    @property
    def waves(self) -> list[tuple[int, int]]:
        """Returns each wave's period and kind: 0 for hue, 1 for saturation and 2 for brightness."""
        pairs = (wave.split(":") for wave in self.MultiColors.split(",") if wave)
        return [(int(period), int(kind)) for period, kind in pairs]

    def texts(self) -> dict[str, str]:
        return {
            key: value if isinstance(value, str) else repr(float(value)).removesuffix(".0")
            for key, value in self._asdict().items()
        }

    def text(self) -> str:
        return " ".join(map("=".join, self.texts().items()))

    def turned(self, density: float, offset: float) -> "Kalles":
        """Returns the settings for a palette that cycles `density` times as fast, `offset` turns later."""
        return self._replace(
            IterDiv=self.IterDiv / density, ColorOffset=self.ColorOffset + round(offset % 1 * PLACES)
        )

    @classmethod
    def of(cls, text: str) -> "Kalles":
        """Parses what `text` has written, and raises ValueError if a setting is out of range."""
        try:
            pairs = (pair.split("=") for pair in text.split())
            values: dict[str, Any] = {key: x if key == "MultiColors" else float(x) for key, x in pairs}
            waves = (settings := cls(**values)).waves
        except (TypeError, ValueError):
            raise ValueError(f"Kalles Fraktaler's colour settings are damaged: {text[:40]!r}") from None
        if settings.ColorMethod not in range(METHODS):
            raise ValueError(f"ColorMethod must be 0 to {METHODS - 1}")
        if settings.Differences not in range(ANALYTIC + 1):
            raise ValueError(f"Differences must be 0 to {ANALYTIC}")
        if not 1e-20 <= settings.IterDiv <= 1e20:
            raise ValueError("IterDiv must be between 1e-20 and 1e20")
        if not all(math.isfinite(value) for value in settings if not isinstance(value, str)):
            raise ValueError("ColorOffset and SlopePower must be finite numbers")
        if len(waves) > MOST_WAVES or not all(
            abs(period) < 2**31 and 0 <= kind <= 2 for period, kind in waves
        ):
            raise ValueError(f"MultiColors must have at most {MOST_WAVES} waves, each of the kind 0, 1 or 2")
        return settings
