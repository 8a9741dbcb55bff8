"""Converts between recipes and places, in which the page keeps a view and its colours.

A place is a flat JSON object, for the page's history and its address. Its coordinates are text, which the
page stores and shows but never computes with.
"""

from dataclasses import asdict, fields, replace
from decimal import Decimal
from typing import Any, TypeVar

from .._model._parsing import parse_count
from .._model._recipe import Recipe, Style
from .._model._view import FRACTAL, View
from ._pasted import ZOOM_DIGITS

Place = dict[str, Any]  # as it comes from the page, so `typed` checks each entry
Entry = TypeVar("Entry")

MAX_PIXELS = 2**22  # of the view on the screen
ORIENTATION = "rotate", "stretch", "stretch_angle", "reflect"
ESCAPE = "escape_radius", "smoothing"
MOST_FACTOR = 1e280  # of one move


def place_of(recipe: Recipe, limit_is_set: bool = False) -> Place:
    """Returns the recipe's place. Its limit lasts only until the next move, unless `limit_is_set`."""
    view = recipe.view
    return {
        **{name: str(getattr(view, name)) for name in ("re", "im", "zoom")},
        "limit": str(view.limit or ""),
        "limit_is_set": limit_is_set and view.limit is not None,
        **{name: getattr(view, name) for name in ORIENTATION + ESCAPE},
        **view._fractal(),
        **asdict(recipe.style),
    }


def colours_of(recipe: Recipe) -> Place:
    """Returns the part of a place that a Kalles Fraktaler palette brings with it; see Style.with_palette."""
    colours = {
        name: value for name, value in asdict(recipe.style).items() if name not in ("scale", "lock_scale")
    }
    return colours | {name: getattr(recipe.view, name) for name in ESCAPE}


def typed(message: dict[str, Any], name: str, kind: type[Entry]) -> Entry:
    """Returns an entry of a JSON object, and raises ValueError unless it is of that kind."""
    value = message.get(name)
    if kind is float and type(value) is int and abs(value) < 2**63:
        value = float(value)
    if type(value) is not kind:
        words: dict[type, str] = {
            str: "text",
            float: "a number",
            int: "a whole number",
            bool: "true or false",
        }
        raise ValueError(f"{name} must be {words.get(kind, 'an object')}")
    return value


def recipe_of(place: Place, width: int, height: int) -> Recipe:
    """Returns the recipe for a place at that size. What the place leaves out has its default."""
    defaults = place_of(Recipe())
    values = {name: typed(defaults | place, name, type(default)) for name, default in defaults.items()}
    limit = values["limit"].strip()
    view = View(
        values["re"],
        values["im"],
        values["zoom"],
        width,
        height,
        None if limit.lower() in ("", "auto") else parse_count("the iteration limit", limit),
        **{name: values[name] for name in ORIENTATION + ESCAPE + FRACTAL},
    )
    return Recipe(view, style=Style(**{each.name: values[each.name] for each in fields(Style)}))


def on_screen(message: dict[str, Any]) -> Recipe:
    """Returns the recipe for a request's place, at the size of its window."""
    width, height = (typed(message, name, int) for name in ("width", "height"))
    if width * height > MAX_PIXELS:
        raise ValueError(f"the view on the screen may have at most {MAX_PIXELS:,} pixels")
    return recipe_of(typed(message, "place", dict), width, height)


def moved(view: View, move: dict[str, Any]) -> tuple[View, complex]:
    """Returns the view after a pan and zoom, and the point that stayed fixed, in pixels from the centre.

    The new centre is `right` and `down` pixels from the old, and the zoom is multiplied by `factor`.
    """
    right, down, factor = (typed(move, name, float) for name in ("right", "down", "factor"))
    shrink = min(factor, 1)  # the way is measured on the wider view
    if not (1 / MOST_FACTOR <= factor <= MOST_FACTOR and abs(complex(right, down)) * shrink < 1e8):
        raise ValueError("that move is too large")
    # An exact product would gain digits with every move.
    zoom = view.zoom if factor == 1 else ZOOM_DIGITS.normalize(Decimal(view.zoomed(factor).zoom))
    if right or down:
        wider = view.zoomed(shrink)
        view = wider.at((view.width - 1) / 2 + right * shrink, (view.height - 1) / 2 + down * shrink)
    still = complex(right, down) * factor / (factor - 1) if factor > 1 else 0j
    in_view = abs(still.real) <= view.width / 2 and abs(still.imag) <= view.height / 2
    return replace(view, zoom=zoom), still if in_view else 0j
