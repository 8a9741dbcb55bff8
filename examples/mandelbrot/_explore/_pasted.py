"""Parses coordinates as people paste them into the explorer, from a forum, a paper or another program."""

import re
from dataclasses import replace
from decimal import Context, Decimal
from typing import Any

from .._model._parsing import parse_count, parse_number
from .._model._view import View

LABELS = {
    **dict.fromkeys(("re", "real", "x", "cx"), "re"),
    **dict.fromkeys(("im", "imag", "imaginary", "y", "cy"), "im"),
    **dict.fromkeys(("zoom", "mag", "magn", "magnification"), "zoom"),
    **dict.fromkeys(("iterations", "iters", "maxiter", "limit"), "limit"),
    **dict.fromkeys(("radius", "diameter", "size", "scale", "width", "height", "span", "r"), "extent"),
}
# A view's height in each of these. Programs differ about the others.
HEIGHTS = {"radius": 2, "r": 2, "diameter": 1}
REMARKS = {"author", "by", "center", "centre", "comment", "coordinates", "date", "http", "https", "location"}
REMARKS |= {"name", "note", "period", "source", "title"}
NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
SHORTEST_WRAPPED = 30  # characters
ZOOM_DIGITS = Context(12)


def is_a_file(text: str) -> bool:
    """Tells whether the text has a setting that mere coordinates do not, and so is a location file's."""
    labels = {
        label.lower() for label in re.findall(r"(?:^|[,;])[ \t]*([A-Za-z][\w.-]{0,40})[ \t]*[:=]", text, re.M)
    }
    return bool(labels - LABELS.keys() - REMARKS or re.search(r"^[ \t]*\[+[a-z]+\]|\{", text, re.M))


def _unwrapped(value: str) -> str:
    """Joins a number that is wrapped over lines. It ends at a line that begins with a word."""
    number = re.split(r"\n[ \t]*[A-Za-z]{2}", value)[0].strip(" \t\r\n,;\"'ij)]")
    pieces = re.sub(r"\\?[ \t]*\r?\n\s*", "", number).split()
    return ("" if len("".join(pieces)) >= SHORTEST_WRAPPED else " ").join(pieces)


def _labelled(text: str) -> dict[str, str | Decimal]:
    """Returns the values in text such as `Re = 0, Im = 1`, under the names of a View's fields."""
    _, *parts = re.split(rf"\b({'|'.join(LABELS)})[ \t]*[:=]", text, flags=re.IGNORECASE)
    labels = [label.lower() for label in parts[::2]]
    if [LABELS[label] for label in labels].count("re") > 1:
        raise ValueError("the pasted text has more than one location; paste only one")
    given = {label: _unwrapped(value) for label, value in zip(labels, parts[1::2], strict=True)}
    values: dict[str, str | Decimal] = {
        LABELS[label]: value for label, value in given.items() if LABELS[label] != "extent"
    }
    for label in given if "zoom" not in values and "re" in values else ():
        if label in HEIGHTS:
            if (extent := parse_number(label, given[label])) <= 0:
                raise ValueError(f"the {label} must be above 0")
            values["zoom"] = ZOOM_DIGITS.normalize(ZOOM_DIGITS.divide(Decimal(4 // HEIGHTS[label]), extent))
        elif LABELS[label] == "extent":
            raise ValueError(
                f"{label.title()} means different things in different programs; write Radius for half the "
                "view's height, or Diameter for all of it"
            )
    return values


def _bare(text: str) -> dict[str, str | Decimal]:
    """Returns the values in text that has only two or three numbers, or an empty dict for other text."""
    if re.search(rf"[.\d]{{{SHORTEST_WRAPPED}}}\\?[ \t]*\r?\n[ \t]*\d+[ \t\r]*$", text, re.M):
        raise ValueError("these numbers may be wrapped over lines; put Re:, Im: and Zoom: before them")
    words = re.split(r"[\s,;@]+", re.sub(r"(?<=\d) ?([-+]) ?(?=[\d.])", r" \1", text))
    words[1:2] = [word.rstrip("ij") for word in words[1:2]]
    plain = len(words) <= 3 and all(re.fullmatch(NUMBER, word) for word in words)
    return dict(zip(("re", "im", "zoom"), words, strict=False)) if plain else {}


def view_of(text: str, current: View) -> View | None:
    """Returns the upright view for `re im`, `re im zoom` or labelled numbers, or None for other text."""
    text = text.replace("\N{MINUS SIGN}", "-").strip().strip("()[]")
    if not {"re", "im"} <= (values := _labelled(text) or _bare(text)).keys():
        return None
    limit = parse_count("the iteration limit", values.pop("limit")) if "limit" in values else None
    numbers: dict[str, Any] = {name: parse_number(name, value) for name, value in values.items()}
    return replace(current, limit=limit, rotate=0, stretch=1, stretch_angle=0, reflect=False, **numbers)
