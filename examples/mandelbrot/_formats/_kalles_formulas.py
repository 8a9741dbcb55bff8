"""Converts between formulas and Kalles Fraktaler's keys for them."""

import re

from .._model._formulas import FOLDS, MAX_DEGREE, MIRRORS, NAMES, Formula, Phase, Step, named
from .._model._view import View
from ._fields import Fields, another_fractal

MANDELBAR = 4
POWERS = {
    **dict.fromkeys(range(5, 10), 2),
    **dict.fromkeys(range(10, 14), 3),
}  # of the types that have only one
# A hybrid of one line with one term: its flags for FOLDS and MIRRORS, and its power. That is an ordinary
# formula.
ONE_TERM = re.compile(r"0/1\|([01]),([01]),([01]),([01]),(\d\d?),1,0;0,0,0,0,0,0,0;0")


def _phase(kind: int, power: int) -> Phase | None:
    if not (0 <= kind < len(NAMES) and 2 <= power <= MAX_DEGREE and POWERS.get(kind, power) == power):
        return None
    return (
        (Step("negx"), Step("pow", 3)) if (kind, power) == (MANDELBAR, 3) else named(list(NAMES)[kind], power)
    )


def read(fields: Fields) -> tuple[str, int]:
    """Returns the `formula` and the `power` of a file's View."""
    for key in "SeedR", "SeedI":
        fields.require(key, 0)
    kind, power = fields.number("FractalType", 0), fields.number("Power", 2)
    if fields.number("UseHybridFormula", 0):
        term = ONE_TERM.fullmatch(fields.get("HybridFormula", ""))
        if not (term and 2 <= int(term[5]) <= MAX_DEGREE):
            raise another_fractal("UseHybridFormula is 1")
        steps = (
            Step(name) for name, flag in zip(FOLDS + MIRRORS, term.groups(), strict=False) if flag == "1"
        )
        return Formula.of((*steps, Step("pow", int(term[5])))).described()
    if kind not in range(len(NAMES)):
        raise another_fractal(f"FractalType is {str(kind)[:40]}")
    if power not in range(MAX_DEGREE + 1) or not (phase := _phase(int(kind), int(power))):
        raise another_fractal(f"Power is {str(power)[:40]}" + f", with FractalType {kind}" * bool(kind))
    return Formula.of(phase).described()


def values(view: View) -> dict[str, int] | None:
    """Returns the keys for a view's formula, or None if that program has no type for it."""
    power = view._formula.degrees[0]
    kinds = [kind for kind in range(len(NAMES)) if (_phase(kind, power),) == view._formula.phases]
    return {"FractalType": kinds[0], "Power": power} if kinds and not view.julia else None


def require_type(view: View) -> dict[str, int]:
    if not (found := values(view)):
        raise ValueError("a .kfr cannot hold a Julia set, a hybrid or these steps; write a .f3.toml")
    return found
