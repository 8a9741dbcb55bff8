"""Names the built-in palettes, and parses and interpolates any palette: a cycle of evenly spaced colours."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

PALETTES = {
    "ocean": "0b1f52 1d5fae 62b8e0 eef6f2 f9c846 e0701c 6e2140",
    "ember": "1c0b24 641a52 c22f3c f5821f ffe08a fff8e8 9a6a8c",
    "forest": "0c2a2e 1c6a58 6cb06a e6eaa8 d9a441 8a4a24 3a2c34",
    "orchid": "1a1446 5b3fb0 d874cf ffe3ee 7fe0dc 1f8aa8 143c6c",
    "silver": "303440 8a92a2 f6f8fc a8a49c",
}
STEPS = MOST_COLOURS = 1024


def colour_of(name: str, text: str) -> bytes:
    """Parses a CSS colour, whose # may be left out, to red, green and blue. `name` is for the error."""
    if found := re.fullmatch("#?([0-9a-fA-F]{6})", text):
        return bytes.fromhex(found[1])
    from PIL import ImageColor

    with suppress(ValueError):
        return bytes(ImageColor.getrgb(text)[:3])
    raise ValueError(f"{name} must be a colour, such as #1d5fae or navy, not {text[:40]!r}")


def text_of(stops: Iterable[bytes]) -> str:
    return ",".join(f"#{stop.hex()}" for stop in stops)


def stops_of(palette: str) -> list[bytes]:
    """Returns the red, green and blue of each colour of a named palette, or of a list of colours."""
    colours = re.findall(r"[^\s,;(]+(?:\([^()]{0,40}\))?", PALETTES.get(palette, palette))
    if not 1 <= len(colours) <= MOST_COLOURS:
        raise ValueError(f"a palette must have 1 to {MOST_COLOURS:,} colours, not {len(colours):,}")
    if len(colours) == 1 and not palette.startswith("#"):
        ways = "a list of colours such as navy,gold,#fff8e8, or a file"
        raise ValueError(f"palette must be one of {', '.join(PALETTES)}, {ways}, not {palette[:40]!r}")
    return [colour_of("each part of a palette", colour) for colour in colours]


def table(palette: str, kalles: bool = False) -> NDArray[np.float32]:
    """Interpolates a palette to STEPS colours in [0, 1], padded to four channels.

    The curve is a Catmull-Rom spline, or with `kalles`, half a cosine from each colour to the next, as in
    Kalles Fraktaler.
    """
    stops = np.array([[*stop, 0] for stop in stops_of(palette)]) / 255
    whole, t = np.divmod(np.arange(STEPS)[:, None] * len(stops) / STEPS, 1)
    a, b, c, d = (stops[(whole[:, 0].astype(int) + shift) % len(stops)] for shift in (-1, 0, 1, 2))
    curve = b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))  # Catmull-Rom
    curve = b + (c - b) * np.sin(np.pi / 2 * t) ** 2 if kalles else curve
    return np.asarray(np.clip(curve, 0, 1), np.float32)
