"""Reads the TOML locations of Fraktaler 3 and of rust-fractal, and writes Fraktaler 3's.

Images carry the same text, with the table of _own_settings.py added.
"""

import math
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

import tomli_w

from .._model._formulas import (
    FOLDS,
    MAX_DEGREE,
    MIRRORS,
    QUADRATIC,
    Formula,
    Phase,
    Step,
    opcodes_of,
    phase_of,
)
from .._model._recipe import Recipe
from .._model._view import ESCAPE_RADIUS, Escape, View
from . import _own_settings
from ._fields import Fields, another_fractal, same_centre, stretch_factor

# Settings that leave the picture as it is when they have this value, and those that never change it.
NEUTRAL = {"image.subframes": 1, "image.subsampling": 1, "image.supersampling": 1}
HARMLESS = (
    *("program", "version", "reference", "algorithm", "render", "newton", "opencl", "image.dpi"),
    *(f"bailout.maximum_{what}" for what in ("reference_iterations", "perturb_iterations", "bla_steps")),
    "bailout.inscape_radius",
)


# The keys with which rust-fractal's relatives choose a fractal, and their values for ours.
FRACTAL_KEYS = re.compile(
    r"(fractal_?)?(type|formula)|fractal|phases|opcodes|(.*_)?(power|exponent)|(julia|hybrid|seed).*"
)
PLAIN = "", "0", "false", "mandelbrot", "sqr add"


def _flattened(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", item) for inner, item in value.items())
        else:
            yield key, value


def _phase(block: object) -> Phase:
    """Reads one of Fraktaler 3's [[formula]] blocks."""
    if not isinstance(block, dict):
        raise another_fractal(f"formula is {str(block)[:40]!r}")
    fields = Fields({f"formula.{key}": value for key, value in block.items()})
    flags = [name for name in FOLDS + MIRRORS if fields.flag(f"formula.{name[:3]}_{name[3]}")]
    if not 2 <= (power := fields.number("formula.power", 2)) <= MAX_DEGREE or power % 1:
        raise another_fractal(f"formula.power is {str(power)[:40]}")
    opcodes = fields.get("formula.opcodes", None)
    if others := fields.unapplied({}, ()):
        raise another_fractal(f"{others[0]} is set")
    return (*map(Step, flags), Step("pow", int(power))) if opcodes is None else phase_of(str(opcodes))


def _formula(blocks: object) -> dict[str, Any]:
    """Returns the arguments of View for a file's [[formula]] blocks."""
    phases = list(map(_phase, blocks if isinstance(blocks, list) else [blocks]))
    return dict(zip(("formula", "power"), Formula.of(*phases).described(), strict=True)) if phases else {}


def _check_flat_formula(fields: Fields, keys: Iterable[str]) -> None:
    """Refuses a file in which any of those keys chooses another fractal."""
    for key in keys:
        if FRACTAL_KEYS.fullmatch(key.lower().rpartition(".")[2]) or FRACTAL_KEYS.fullmatch(
            key.lower().partition(".")[0]
        ):
            value = fields.get(key, "")
            words = re.split(" *, *", ",".join(map(str, value)) if isinstance(value, list) else str(value))
            if key.lower().endswith(("power", "exponent")):
                fields.require(key, 2)
            elif not (fields.is_at(key, 0) or all(word.strip().lower() in PLAIN for word in words)):
                raise another_fractal(f"{key} is {','.join(words)[:40]!r}")


def _fraktaler(fields: Fields) -> View:
    reflect, turn = fields.flag("transform.reflect"), float(fields.number("transform.rotate", 0))
    return View(
        fields.number("location.real", 0),
        fields.number("location.imag", 0),
        fields.number("location.zoom", 1),
        fields.count("image.width", 1024),
        fields.count("image.height", 576),
        fields.count("bailout.iterations", 1024),
        rotate=-turn if reflect else turn,
        stretch=stretch_factor(fields.number("transform.stretch_amount", 0) / 100),
        stretch_angle=float(fields.number("transform.stretch_angle", 0)),
        reflect=reflect != fields.flag("transform.vertical_flip"),  # which turns the saved image over
    )


def _rust_fractal(fields: Fields) -> View:
    return View(
        fields.number("real", "-0.75"),
        fields.number("imag", 0),
        fields.number("zoom", 1),
        fields.count("image_width", View.width),
        fields.count("image_height", View.height),
        fields.count("iterations", 1000),
        rotate=float(fields.number("rotate", 0)),
        reflect=True,
    )


def parse(text: str) -> tuple[Recipe, list[str]]:
    """Returns the recipe in a TOML text, and the keys that are not applied."""
    try:
        table = tomllib.loads(text, parse_float=Decimal)
    except (ArithmeticError, RecursionError, ValueError) as error:
        raise ValueError(f"it holds no location that can be read; as TOML: {str(error)[:200]}") from None
    formula = _formula(table.pop("formula", []))
    fields = Fields(values := dict(_flattened(table)))
    fields.require_location("location.real", "location.imag", "location.zoom", "real", "imag", "zoom")
    _check_flat_formula(fields, (key for key in values if key.partition(".")[0] not in (*HARMLESS, "bigfix")))
    recipe = _own_settings.recipe_of(
        fields, replace(_fraktaler(fields) if "location" in table else _rust_fractal(fields), **formula)
    )
    neutral = NEUTRAL | {"bailout.escape_radius": Decimal(repr(recipe.view.escape_radius))}
    if "bigfix" in table:  # that table carries the earlier origins, so this text need not
        text = _without_own(text, recipe.view)
    origins = [origin for origin in (text, recipe.origin, recipe.other_origin) if origin] + ["", ""]
    return replace(recipe, origin=origins[0], other_origin=origins[1]), fields.unapplied(neutral, HARMLESS)


def _without_own(text: str, view: View) -> str:
    """Returns the text without the table `bigfix`, or "" if bigfix would write all the rest anyway."""
    tables = tomllib.loads(text, parse_float=Decimal)
    del tables["bigfix"]
    ours = dict(_flattened(_tables(view) | _blocks(view)))
    return tomli_w.dumps(tables) if dict(_flattened(tables)).keys() - ours.keys() else ""


def _tables(view: View) -> dict[str, dict[str, Any]]:
    """Returns the tables in which Fraktaler 3 has a view."""
    # That program's defaults for these would end pixels early.
    limits = "maximum_reference_iterations", "maximum_perturb_iterations", "maximum_bla_steps"
    return {
        "location": {"real": str(view.re), "imag": str(view.im), "zoom": str(view.zoom)},
        "bailout": {
            **dict.fromkeys(("iterations", *limits), view.limit),
            "escape_radius": view.escape_radius,
        },
        "image": {"width": view.width, "height": view.height},
        "transform": {
            "reflect": view.reflect,
            "rotate": 0.0 - view.rotate if view.reflect else view.rotate,
            "stretch_angle": view.stretch_angle,
            "stretch_amount": 100 * math.log2(view.stretch),
        },
    }


def _blocks(view: View) -> dict[str, list[dict[str, str]]]:
    """Returns Fraktaler 3's [[formula]] blocks for a view, or none for its default."""
    phases = view._formula.phases
    return (
        {} if view._formula == QUADRATIC else {"formula": [{"opcodes": opcodes_of(each)} for each in phases]}
    )


def text(recipe: Recipe, origin: Recipe | None, other_origin: str = "") -> str:
    """Returns a .f3.toml for the recipe, with the other settings of `origin` if that is Fraktaler 3's."""
    view, tables = recipe.view, tomllib.loads(origin.origin, parse_float=Decimal) if origin else {}
    plain = Recipe(view._escaping(Escape()))
    is_plain = recipe == plain and not view.julia and view._formula.described() == (view.formula, view.power)
    own = {} if is_plain and not other_origin else {"bigfix": _own_settings.table(recipe, other_origin)}
    if origin is None or "location" not in tables:
        return tomli_w.dumps(_tables(view) | _blocks(view) | own)
    theirs = {name: table for name, table in tables.items() if isinstance(table, dict)}
    flipped = bool(theirs.get("transform", {}).get("vertical_flip"))
    ours = _tables(replace(view, reflect=view.reflect != flipped))
    if "escape_radius" in theirs.get("bailout", {}) and view.escape_radius == ESCAPE_RADIUS:
        del ours["bailout"]["escape_radius"]
    if not same_centre(view, origin.view):
        tables.pop("reference", None)
    if view._formula != origin.view._formula:
        tables = {name: table for name, table in tables.items() if name != "formula"} | _blocks(view)
    return tomli_w.dumps(tables | {name: theirs.get(name, {}) | table for name, table in ours.items()} | own)


def own_text(recipe: Recipe) -> str:
    """Returns an image's comment: its location, all else that decides the picture, and its origins."""
    return tomli_w.dumps(
        _tables(recipe.view)
        | _blocks(recipe.view)
        | {"bigfix": _own_settings.table(recipe, recipe.origin, recipe.other_origin)}
    )
