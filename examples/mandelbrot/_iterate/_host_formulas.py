"""Takes perturbed steps of any formula but the Mandelbrot set's with NumPy, as kernels/formula.cl does."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._model._formulas import FOLDS, Formula, Phase
from .._support._types import Floats, Ints
from ._floatexp import Floatexp, power_of_two


class Move(NamedTuple):
    """Holds the next offsets without c, and their derivatives as in kernels/linear.cl."""

    z: Floatexp
    a: Floatexp
    flips: NDArray[np.bool_]
    log_clearance: Floats  # an offset of up to 2 to this power crosses no fold


def _moved(phase: Phase, reference: Floatexp, z: Floatexp, folds: Floatexp) -> Move:
    a, flips = Floatexp(np.ones(len(z.m), complex), np.zeros(len(z.m), np.int64)), np.zeros(len(z.m), bool)
    log_clearance, columns = np.full(len(z.m), np.inf), iter(range(folds.m.shape[1]))
    for step in phase:
        part = "real" if step.name[-1] == "x" else "imag"
        if step.name == "pow":
            raised = value = reference + z
            total, following = reference + value, reference * reference
            for _ in range(2, int(step.number)):
                raised, following = raised * value, following * reference
                total = total * reference + raised
            a = Floatexp.normalised(step.number * raised.m * a.m, raised.e + a.e)
            reference, z = Floatexp.normalised(following.m, following.e), total * z
        elif step.name == "rot":
            reference, z, a = (Floatexp(each.m * step.turn, each.e) for each in (reference, z, a))
        elif step.name in FOLDS:
            stored, x = folds[:, next(columns)], getattr(z.m, part)
            log_clearance = np.minimum(log_clearance, stored.log_size() - a.log_size())
            near = stored.m.real * power_of_two(np.clip(stored.e - z.e, -100, 8))
            signs = np.where(below := near + x < 0, -1, 1)
            x[:] = signs * np.where(below != (near < 0), 2 * near + x, x)
            getattr(a.m, part)[:] *= signs
            getattr(reference.m, part)[:] = abs(stored.plain(reference.e))
            flips ^= below
        else:
            for each in reference, z, a:
                getattr(each.m, part)[:] *= -1
            flips = ~flips
    return Move(z, a, flips, log_clearance)


def moves(formula: Formula, phases: Ints, reference: Floatexp, z: Floatexp, folds: Floatexp) -> Move:
    """Steps each offset `z` from its point of the `reference` orbit, whose step has those `folds`."""
    everywhere = np.arange(len(phases))
    result = Move(z[everywhere], z[everywhere], np.empty(len(phases), bool), np.empty(len(phases)))
    for k, phase in enumerate(formula.phases):
        if len(some := np.flatnonzero(phases == k)):
            for whole, part in zip(result, _moved(phase, reference[some], z[some], folds[some]), strict=True):
                whole[some] = part  # type: ignore[index]
    return result
