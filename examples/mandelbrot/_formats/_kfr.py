"""Reads and writes Kalles Fraktaler's .kfr files, whose lines are `Key: value`.

Lines that bigfix does not use are written back as they were. What the format cannot express goes on a line of
bigfix's own.
"""

import json
import math
import re
import zlib
from contextlib import suppress
from dataclasses import replace

from .._model._recipe import Recipe, Style
from .._model._view import Escape, View
from .._support._types import Scalar
from . import _kalles_colours, _kalles_formulas, _own_settings
from ._fields import Fields, same_centre, stretch_factor

# Settings that leave the picture as it is when they have this value.
NEUTRAL = {"real": 1, "imag": 1, "IterDiv": 1, "Smooth": 1, "BailoutNormPreset": 1}
# A line with a coordinate, and the lines after it that have nothing but pieces of a number.
WRAPPED = re.compile(r"\b(?:Re|Im|Zoom):[^\r\n]*(?:\r?\n[ \t]*[-+.\deE]+\\?[ \t]*(?=\r?\n|\Z))+")
OWN_KEY = "Bigfix"  # has the table of _own_settings.py as JSON, with a checksum of the colour keys
# Settings that count only while another is on.
SWITCHES = {
    "Slopes": ("SlopePower", "SlopeRatio", "SlopeAngle"),
    "MultiColor": ("MultiColors", "BlendMC"),
    "TextureEnabled": ("TextureMerge", "TexturePower", "TextureRatio", "TextureFile", "TextureResize"),
    "UseOpenGL": ("GLSL", "UseSRGB"),
    "JitterSeed": ("JitterShape", "JitterScale"),
}
COLOURING = "ColorPhaseStrength", "BailoutRadiusCustom", "BailoutNormPreset", "TextureEnabled", "UseOpenGL"
# Those that Kalles Fraktaler itself ignores, or that belong to other formulas, or only guide its method.
HARMLESS = (
    "Rotate",
    "Ratio",
    "Version",
    "SettingsVersion",
    "Period",
    "FactorAR",
    "FactorAI",
    "HybridFormula",
)


def _lines(text: str) -> list[tuple[str | None, str, str]]:
    """Returns the key, the value and the whole text of each line. One that sets nothing has the key None.

    A coordinate that a mail or a forum has wrapped becomes one line again.
    """
    lines: list[tuple[str | None, str, str]] = []
    text = WRAPPED.sub(lambda found: re.sub(r"\\?[ \t]*[\r\n]\s*", "", found[0]), text)
    for line in re.split("\r\n|\r|\n", text.rstrip("\r\n")) if text else []:
        key, colon, value = (part.strip() for part in line.partition(":"))
        lines.append((key if colon and key.isidentifier() else None, value.strip("\"'"), line))
    return lines


def _settings(text: str) -> dict[str, str]:
    """Returns the value of each key. Of two equal keys the first wins, as in Kalles Fraktaler."""
    return {key: value for key, value, _ in reversed(_lines(text)) if key}


def _idle(fields: Fields) -> list[str]:
    """Returns the keys that have no effect, because their switch is off."""
    return [key for switch, keys in SWITCHES.items() if fields.is_at(switch, 0) for key in keys]


def parse_colours(text: str) -> tuple[Style, Escape, list[str]]:
    """Returns a palette file's style, the escape that it is meant for, and the keys that are not applied."""
    if not (values := _settings(text)).get("Colors"):
        raise ValueError("it holds no palette: Colors is not set")
    fields = Fields(values)
    style, escape = _kalles_colours.style(fields), _kalles_colours.escape(fields)
    own = _own_recipe(values, View()) or Recipe(style=style)
    return own.style, escape, [key for key in fields.unapplied(NEUTRAL, _idle(fields)) if key in COLOURING]


def _checksum(values: dict[str, str]) -> int:
    return zlib.crc32(json.dumps([values.get(key) for key in _kalles_colours.KEYS]).encode())


def _own_recipe(values: dict[str, str], view: View) -> Recipe | None:
    """Returns the recipe on bigfix's own line, if there is one.

    If the file's colour keys were edited after that line was written, they replace its style.
    """
    if OWN_KEY not in values:
        return None
    try:
        table = dict(json.loads(values[OWN_KEY]))
    except (RecursionError, TypeError, ValueError):
        raise ValueError(f"its line {OWN_KEY} is damaged; delete that line") from None
    recipe = _own_settings.recipe_of(Fields({f"bigfix.{key}": value for key, value in table.items()}), view)
    exact = recipe.view.stretch if math.isclose(recipe.view.stretch, view.stretch) else view.stretch
    changed = table.get("checksum") != _checksum(values)
    style = _kalles_colours.style(Fields(values)) if changed else recipe.style
    return replace(
        recipe,
        view=replace(view, stretch=exact, formula=recipe.view.formula, power=recipe.view.power),
        style=style,
    )


def parse(text: str) -> tuple[Recipe, list[str]]:
    """Returns the recipe in a .kfr's text, and the keys that are not applied."""
    values = dict(reversed(_settings(text).items()))
    fields, style = Fields(values), Style()
    with suppress(ValueError):  # a location is worth drawing even if its colours cannot be read
        if values.get("Colors"):
            _kalles_colours.style(Fields(values))
            style = _kalles_colours.style(fields)
    formula, power = _kalles_formulas.read(fields)
    if fields.is_at("UseHybridFormula", 0):  # a file that only saves a formula shows the whole of it
        fields.require_location("Re", "Im", "Zoom")
    down = not fields.number("ImagPointsUp", 0)
    sign, turn = 1 if down else -1, float(fields.number("RotateAngle", 0))
    stretch, angle = (
        stretch_factor(fields.number("StretchAmount", 0)),
        float(fields.number("StretchAngle", 0)),
    )
    view = View(
        fields.number("Re", 0),
        fields.number("Im", 0),
        fields.number("Zoom", 1),
        fields.count("ImageWidth", View.width),
        fields.count("ImageHeight", View.height),
        fields.count("Iterations", 200),
        # It stretches after it rotates, and mirrors after both if the imaginary axis points up.
        rotate=sign * turn,
        stretch=stretch,
        stretch_angle=0 if stretch == 1 else sign * (angle - turn),
        reflect=down,
        formula=formula,
        power=power,
    )
    view, harmless = view._escaping(_kalles_colours.escape(fields)), [*HARMLESS, *_idle(fields), OWN_KEY]
    if own := _own_recipe(values, view):
        text = "".join(f"{line}\r\n" for key, _, line in _lines(text) if key != OWN_KEY)
        return replace(own, origin=text, other_origin=own.origin), fields.unapplied(
            NEUTRAL, (*harmless, *_kalles_colours.KEYS)
        )
    return Recipe(view, style=style, origin=text), fields.unapplied(NEUTRAL, harmless)


def _values(view: View) -> dict[str, object]:
    sign = 1 if view.reflect else -1
    return {
        "Re": view.re,
        "Im": view.im,
        "Zoom": f"{view.zoom:E}".replace("+", ""),
        "Iterations": view.limit,
        "ImageWidth": view.width,
        "ImageHeight": view.height,
        **_kalles_formulas.require_type(view),
        "ImagPointsUp": int(not view.reflect),
        "RotateAngle": sign * view.rotate + 0.0,
        "StretchAngle": sign * (view.stretch_angle + view.rotate) + 0.0,
        "StretchAmount": math.log2(view.stretch),
    }


def _colour_values(style: Style, origin: Recipe | None, stored: dict[str, str]) -> dict[str, Scalar]:
    """Returns the colour keys to write, or none if those of the file `origin` should stay.

    They give way only to colours that somebody has chosen. A new file always gets some, since older versions
    of Kalles Fraktaler refuse one without.
    """
    values = _kalles_colours.values(style)
    if origin and "Colors" in stored:
        is_theirs = not _kalles_colours.our_palette(stored["Colors"])
        if values == _kalles_colours.values(origin.style) or (is_theirs and style == Style()):
            return {}
    return {"MultiColor": 0, **values} if "MultiColor" in stored else values


def text(recipe: Recipe, origin: Recipe | None, other_origin: str = "") -> str:
    """Returns a .kfr for the recipe, with the other lines of the .kfr `origin` kept.

    `other_origin` is the text of a TOML file whose settings are to be carried along.
    """
    lines, stored = _lines(origin.origin if origin else ""), _settings(origin.origin if origin else "")
    values = {**_values(recipe.view), **_colour_values(recipe.style, origin, stored)}
    if origin is None or origin.view._escape != recipe.view._escape:
        values |= _kalles_colours.escape_values(recipe.view._escape)
    if "UseHybridFormula" in stored:
        values["UseHybridFormula"] = 0
    stale = {"Period"} if origin and not same_centre(recipe.view, origin.view) else set()
    kept = [f"{key}: {values[key]}" if key in values else line for key, _, line in lines if key not in stale]
    added = [f"{key}: {value}" for key, value in values.items() if key not in stored]
    theirs = "".join(f"{line}\r\n" for line in kept + added)
    read = parse(theirs)[0]
    if (
        replace(read, view=recipe.view) == recipe
        and read.view._fractal() == recipe.view._fractal()
        and not other_origin
    ):
        return theirs
    table = _own_settings.table(recipe, other_origin) | {"checksum": _checksum(_settings(theirs))}
    return f"{theirs}{OWN_KEY}: {json.dumps(table, separators=(',', ':'))}\r\n"
