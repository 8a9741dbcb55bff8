"""Converts between Kalles Fraktaler's colour settings, in a .kfr or .kfp file, and a Style with an Escape."""

import math
import re
from dataclasses import replace
from typing import Any

from .._model._kalles import Kalles
from .._model._palettes import PALETTES, stops_of, text_of
from .._model._parsing import parse_number
from .._model._recipe import Style
from .._model._view import MAX_ESCAPE_RADIUS, SMOOTHINGS, Escape
from .._support._types import Scalar
from ._fields import Fields

DEFAULTS = Kalles(ColorMethod=7, Differences=3, shift=-1, gain=1)  # that program counts from z = c
FULL_RATIO, USUAL_RATIO = 50, 20  # the SlopeRatio that a light of strength 1 has, and its default
HIGH, LOW, CUSTOM = 10_000, 2, 3  # the radii of the presets 0 and 1 or 2, and the preset for any other
NUMBERS = Kalles._fields[: Kalles._fields.index("MultiColors")]
KEYS = *NUMBERS, "Colors", "InteriorColor", "MultiColor", "MultiColors", "Slopes", "SlopeAngle", "SlopeRatio"


def listed(palette: str) -> str:
    """Returns a palette as the key Colors has it: blue, green and red for each colour."""
    return "".join(f"{part}," for stop in stops_of(palette) for part in reversed(stop))


def our_palette(colours: str | None) -> str | None:
    """Returns the name of the built-in palette that a value of Colors spells, if it spells one."""
    return next((name for name in PALETTES if listed(name) == colours), None)


def _colours(fields: Fields, key: str) -> str:
    parts = re.findall(r"[^\s,]+", fields.get(key, "") or "0,0,0")
    if len(parts) % 3 or not all(re.fullmatch("[0-9]{1,3}", part) and int(part) < 256 for part in parts):
        raise ValueError(f"{key} must have three numbers from 0 to 255 for each colour")
    return text_of(bytes(map(int, parts[at : at + 3]))[::-1] for at in range(0, len(parts), 3))


def _waves(fields: Fields) -> str:
    """Parses MultiColors, whose waves each have a period, an unused number and a kind.

    No waves give black.
    """
    waves = [wave.split() for wave in fields.get("MultiColors", "").split(",") if wave.strip()]
    if not all(len(wave) == 3 for wave in waves):
        raise ValueError("MultiColors must have three numbers for each wave")
    return ",".join(f"{period}:{kind}" for period, _, kind in waves) or "0:2"


def style(fields: Fields) -> Style:
    """Reads a file's colours. One with only a built-in palette is from bigfix, and gets bigfix's shading."""
    name = our_palette(fields.get("Colors", None))
    if name and "IterDiv" not in fields and "ColorMethod" not in fields:
        return Style(name)
    numbers: dict[str, Any] = {key: float(fields.number(key, getattr(DEFAULTS, key))) for key in NUMBERS}
    numbers["IterDiv"] = numbers["IterDiv"] or 1
    return Style(
        _colours(fields, "Colors"),
        "slopes" if fields.number("Slopes", 0) else "none",
        interior=_colours(fields, "InteriorColor"),
        light_angle=180 - float(fields.number("SlopeAngle", 45)),
        light_strength=float(fields.number("SlopeRatio", USUAL_RATIO)) / FULL_RATIO,
        kalles=DEFAULTS._replace(
            **numbers, MultiColors=_waves(fields) if fields.number("MultiColor", 0) else ""
        ).text(),
    )


def values(style: Style) -> dict[str, Scalar]:
    """Returns Kalles Fraktaler's keys and values for as much of the style as they can express."""
    found: dict[str, Scalar] = {"Colors": listed(style.palette)}
    if style != Style(style.palette) or style.palette not in PALETTES:
        found["InteriorColor"] = listed(style.interior)
        found["Slopes"] = int(style.shading in ("slopes", "relief"))
        found["SlopeAngle"] = round(180 - style.light_angle) % 360
        found["SlopeRatio"] = round(FULL_RATIO * style.light_strength)
    if style.kalles:
        settings = Kalles.of(style.kalles).turned(style.density, style.offset)
        found |= {key: text for key, text in settings.texts().items() if key in NUMBERS}
        found["MultiColor"] = int(bool(settings.waves))
        if settings.waves:
            found["MultiColors"] = ",".join(f"{period}\t0\t{kind}" for period, kind in settings.waves)
    return found


def escape(fields: Fields) -> Escape:
    """Reads a file's escape radius and smoothing.

    A custom radius that bigfix cannot draw is clamped and not marked as used, so that the user is told of it.
    """
    old = bool(fields.number("SmoothMethod", 0))
    if "SmoothingMethod" not in fields:
        return Escape(LOW if old else HIGH, SMOOTHINGS[old])
    preset, smoothing = (
        fields.number("BailoutRadiusPreset", 0),
        SMOOTHINGS[bool(fields.number("SmoothingMethod", 0))],
    )
    custom = float(parse_number("BailoutRadiusCustom", fields.peek("BailoutRadiusCustom", LOW)))
    if preset != CUSTOM or LOW <= custom <= MAX_ESCAPE_RADIUS:
        fields.get("BailoutRadiusCustom", None)
    return Escape(
        min(max(custom, LOW), MAX_ESCAPE_RADIUS) if preset == CUSTOM else LOW if preset else HIGH, smoothing
    )


def escape_values(wanted: Escape) -> dict[str, Scalar]:
    preset, linear = {HIGH: 0, LOW: 1}.get(wanted.radius, CUSTOM), SMOOTHINGS.index(wanted.smoothing)  # type: ignore[call-overload]
    radius = repr(float(wanted.radius)).removesuffix(".0")
    return {"BailoutRadiusPreset": preset, "BailoutRadiusCustom": radius, "SmoothingMethod": linear}


def for_counts(style: Style, wanted: Escape, counted: Escape) -> Style:
    """Adapts a style that is meant for the escape `wanted` to counts that were made with `counted`.

    Squaring the radius adds 1 to each count.
    """
    if not style.kalles:
        return style
    shift = DEFAULTS.shift + math.log2(math.log(wanted.radius) / math.log(counted.radius))
    return replace(style, kalles=Kalles.of(style.kalles)._replace(shift=shift).text())
