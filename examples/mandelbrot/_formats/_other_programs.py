"""Reads the location in a file of Fractint or of DeepDrill. Their colours are not read."""

import re
from decimal import Context, Decimal

from .._model._parsing import parse_number
from .._model._recipe import Recipe
from .._model._view import EXACT, View
from ._fields import Fields, another_fractal

ZOOM_DIGITS = Context(17)
FRACTINT_SIZE = 640, 480
FRACTINT_HARMLESS = "reset", "float", "passes", "bfdigits", "periodicity", "video", "symmetry", "sound"
DEEPDRILL_HARMLESS = (
    "perturbation",
    "approximation",
    "video",
    "map",
    "areacheck",
    "periodcheck",
    "attractorcheck",
)


def is_fractint(text: str) -> bool:
    return bool(re.match(r"(?:\s*;.*\n)*\s*[^\s{=:;#\[][^\n{=]{0,100}(?:;.*)?\s*\{", text[:20_000]))


def _numbers(fields: Fields, key: str, default: str = "") -> list[Decimal]:
    return [parse_number(key, part) for part in fields.get(key, default).split("/") if part]


def _fractint_place(fields: Fields) -> tuple[Decimal, Decimal, Decimal]:
    """Returns the centre and the zoom of a Fractint entry, whose view is 2 / magnification high."""
    if len(numbers := _numbers(fields, "center-mag")) >= 3:
        x, y, size, *shape = numbers
        if size > 0 and shape == [1, 0, 0][: len(shape)]:
            return x, y, EXACT.multiply(2, size)
    elif not numbers and len(corners := _numbers(fields, "corners", "-2/2/-1.5/1.5")) == 4:
        left, right, bottom, top = corners
        if left < right and bottom < top:
            x, y = (
                EXACT.multiply(EXACT.add(*ends), Decimal("0.5")) for ends in ((left, right), (bottom, top))
            )
            return x, y, ZOOM_DIGITS.divide(4, EXACT.subtract(top, bottom))
    raise ValueError(
        "it is a Fractint file whose view is not an upright rectangle, which bigfix does not read"
    )


def fractint(text: str) -> tuple[Recipe, list[str]]:
    """Returns the recipe in a .par file with one entry, and the keys that are not applied."""
    text = re.sub(r"\\\s*\n\s*", "", re.sub(";.*", "", "\n".join(text.splitlines())))
    entries = [body.partition("}")[0] for body in text.split("{")[1:]]
    if (
        len(
            entries := [entry for entry in entries if re.search(r"\b(type|center-mag|corners)=", entry, re.I)]
        )
        != 1
    ):
        raise ValueError(
            f"it is a Fractint file with {len(entries)} locations; keep only the one that you want"
        )
    fields = Fields(
        {key.lower(): value for key, _, value in (word.partition("=") for word in entries[0].split())}
    )
    if (kind := fields.get("type", "mandel").lower()) not in ("mandel", "mandelfp"):
        raise another_fractal(f"Fractint's type is {kind[:40]}")
    for key in "params", "invert":
        if any(_numbers(fields, key)):
            raise another_fractal(f"Fractint's {key} is {fields.get(key, '')[:40]}")
    view = View(*_fractint_place(fields), *FRACTINT_SIZE, fields.count("maxiter", 150))
    return Recipe(view), fields.unapplied({}, FRACTINT_HARMLESS)


def deepdrill(text: str) -> tuple[Recipe, list[str]]:
    """Returns the recipe in a DeepDrill .ini file, and the keys that are not applied."""
    values, section = {}, ""
    for line in text.splitlines():
        key, equals, value = (part.strip() for part in line.partition("#")[0].partition("="))
        if equals:
            values[section + key.lower()] = value.strip('"')
        elif key.startswith("["):
            section = key.strip("[] ").lower() + "."
    fields = Fields(values)
    fields.require_location("location.real", "location.imag", "location.zoom")
    view = View(
        fields.number("location.real", 0),
        fields.number("location.imag", 0),
        fields.number("location.zoom", 1),
        fields.count("image.width", View.width),
        fields.count("image.height", View.height),
        fields.count("location.depth", 1) if "location.depth" in fields else None,
        reflect=True,
    )
    return Recipe(view), fields.unapplied({}, DEEPDRILL_HARMLESS)
