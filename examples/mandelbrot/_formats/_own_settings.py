"""Writes and reads the table `bigfix`, which holds the settings that other programs' formats cannot.

Images and location files carry it, so that each gives the same picture again.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from .._model._recipe import Recipe, Style
from .._model._view import View
from .._support._types import Scalar
from ._fields import Fields

VERSION = 3


def origins_text(*origins: str) -> str:
    """Packs the texts of location files into one line of ASCII, which any format can hold."""
    return json.dumps([text for text in origins if text], separators=(",", ":"))


def origins_of(text: str) -> tuple[str, str]:
    """Unpacks what `origins_text` has written, with "" for a text that is absent."""
    with suppress(RecursionError, TypeError, ValueError):
        texts = list(json.loads(text))
        first, second, *_ = [*texts, "", ""]
        if isinstance(first, str) and isinstance(second, str):
            return first, second
    raise ValueError("the settings of its origin are damaged")


def table(recipe: Recipe, *origins: str) -> dict[str, Scalar]:
    """Returns the recipe's table.

    `origins` are the texts of location files whose settings it carries along.
    """
    view, usual = recipe.view, Recipe()
    optional: dict[str, tuple[Scalar, Scalar]] = {
        "jitter": (recipe.jitter, usual.jitter),
        "bit_depth": (recipe.bit_depth, usual.bit_depth),
        "escape_radius": (view.escape_radius, usual.view.escape_radius),
        "smoothing": (view.smoothing, usual.view.smoothing),
        **{name: (value, usual.view._fractal()[name]) for name, value in view._fractal().items()},
        "origins": (origins_text(*origins), origins_text()),
    }
    return {
        "format_version": VERSION,
        "stretch": view.stretch,  # the other programs' logarithm of it is rounded
        "supersample": recipe.supersample,
        "method": recipe.method,
        "tolerance": recipe.tolerance,
        **recipe.style.settings(),
        **{name: value for name, (value, default) in optional.items() if value != default},
    }


def recipe_of(fields: Fields, view: View) -> Recipe:
    """Returns the recipe for a view, with whatever the keys that begin with `bigfix.` say."""
    if (version := fields.count("bigfix.format_version", VERSION)) > VERSION:
        raise ValueError(f"it has format version {version}, which needs a later bigfix")
    readers: dict[type, Callable[[str, Any], Any]] = {
        str: lambda key, usual: str(fields.get(key, usual)),
        float: lambda key, usual: float(fields.number(key, usual)),
        int: fields.count,
        bool: lambda key, usual: fields.flag(key),
    }

    def read(owner: View | Style | Recipe, *names: str) -> dict[str, Any]:
        usual = {name: getattr(owner, name) for name in names}
        return {name: readers[type(value)](f"bigfix.{name}", value) for name, value in usual.items()}

    # The other program's keys decide the formula, since it may have been changed there. Ours only spell it.
    spelt = replace(
        view,
        formula=str(fields.get("bigfix.formula", View.formula)),
        power=fields.count("bigfix.power", View.power),
    )
    view = replace(
        spelt if spelt._formula == view._formula else view, julia=str(fields.get("bigfix.julia", ""))
    )
    origin, other_origin = origins_of(fields.get("bigfix.origins", "[]"))
    return Recipe(
        replace(view, **read(view, "stretch", "escape_radius", "smoothing")),
        style=Style(**read(Style(), *asdict(Style()))),
        origin=origin,
        other_origin=other_origin,
        **read(Recipe(), "supersample", "method", "tolerance", "jitter", "bit_depth"),
    )
