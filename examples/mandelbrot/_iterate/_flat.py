"""Warns of a flat picture, in which every sample has the same count, and names the likely cause."""

import math
from collections.abc import Iterable
from decimal import Decimal

from .._model._counts import Counts
from .._model._view import Grid


def advice(grid: Grid, tiles: Iterable[Counts]) -> str | None:
    """Returns the text of the warning, or None if the counts differ."""
    counts: set[int] = set()
    for tile in tiles:
        counts |= {int(tile.iterations.min()), int(tile.iterations.max())}
        if len(counts) > 1:
            return None
    if grid.width * grid.height == 1:
        return None
    (count,), view = counts, grid.view
    flat = (
        "no sample escapes, so the view lies inside the set"
        if count < 0
        else f"every sample has the count {count:,}, so the view lies away from the set"
    )
    places = max(0, *(-int(Decimal(part).as_tuple().exponent) for part in (view.re, view.im)))
    if places >= (depth := Decimal(view.zoom).adjusted()):
        return f"{flat}; zoom out, or move to its edge"
    needed = depth + math.ceil(math.log10(view.height))
    return f"{flat}. The centre probably has too few decimals: {places:,}, where this zoom needs {needed:,}"
