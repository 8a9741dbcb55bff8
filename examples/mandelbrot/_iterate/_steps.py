"""Applies the steps of any formula to whole values, and gives their derivatives.

Between its folds, a phase of degree d is a constant times z^d, or times the conjugate of that.
"""

import math
from collections.abc import Callable
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._model._formulas import FOLDS, Formula, Phase
from .._support._types import Floats, Ints, Records

Real = Any  # a number or an array of any kind: Python's, gmpy2's, NumPy's or bigfix's


def applied(
    phase: Phase,
    x: Real,
    y: Real,
    times: Callable[[Real, Real], Real] = mul,
    constant: Callable[[float], Real] = float,
    folded: Callable[[Real], Real] = abs,
) -> tuple[Real, Real]:
    """Returns the parts of x + y i after the steps, but before c is added.

    The three functions multiply two numbers, make one from a float, and take the size of one at a fold.
    """
    for step in phase:
        name = step.name
        if name == "pow":
            a, b = x, y
            for bit in bin(int(step.number))[3:]:
                x, y = times(x + y, x - y), times(x + x, y)
                if bit == "1":
                    x, y = times(x, a) - times(y, b), times(x, b) + times(y, a)
        elif name == "absx":
            x = folded(x)
        elif name == "absy":
            y = folded(y)
        elif name == "rot":
            a, b = constant((turn := step.turn).real), constant(turn.imag)
            x, y = times(x, a) - times(y, b), times(x, b) + times(y, a)
        else:
            x, y = (-x, y) if name == "negx" else (x, -y)
    return x, y


class Slopes(NamedTuple):
    """Holds the derivatives of some iterations: factors, which multiply the conjugate where they flip."""

    logs: Floats  # log2 of its size
    angles: Floats
    flips: NDArray[np.bool_]


def slopes(formula: Formula, phases: Ints, points: Records, sizes: Floats, folds: Records) -> Slopes:
    """Returns the derivatives at some points, from the phase, the log2 |Z| and the folds of each."""
    found = Slopes(np.empty(len(points)), np.empty(len(points)), np.empty(len(points), bool))
    for k, (phase, degree) in enumerate(zip(formula.phases, formula.degrees, strict=True)):
        now = phases == k
        before = angle = np.arctan2(points["y"][now], points["x"][now])
        flips, below = np.zeros(len(angle), bool), iter((folds["x"][now] < 0).T)
        for step in phase:
            if step.name in ("pow", "rot"):
                angle = angle * step.number if step.name == "pow" else angle + np.angle(step.turn)
            else:
                mirrors = next(below) if step.name in FOLDS else True
                angle, flips = (
                    np.where(mirrors, np.pi * (step.name[-1] == "x") - angle, angle),
                    flips ^ mirrors,
                )
        found.logs[now], found.flips[now] = math.log2(degree) + (degree - 1) * sizes[now], flips
        found.angles[now] = angle + np.where(flips, before, -before)
    return found
