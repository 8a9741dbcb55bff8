"""NumPy's polynomials, interpolation, quadrature and differences. Most run in wider floats."""

import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

import bigfix.linalg as linalg
from bigfix._api._comparisons import clip, where
from bigfix._api._join import concatenate
from bigfix._api._ranges import linspace
from bigfix._api._sorting import searchsorted
from bigfix._arrays._widening import widened
from bigfix._numbers._sizes import whole_number, within_limit
from bigfix._tracing._tree import Tree

from ._contractions import as_array, vander


def _coefficients(p: Tree) -> Tree:
    if (p := as_array(p)).ndim > 1:
        raise ValueError(f"a polynomial is a vector of coefficients, not shape {p.shape}")
    return p.reshape(-1)


def aligned(a1: Tree, a2: Tree) -> list[Tree]:
    """Returns two polynomials with leading zeros that make them equally long."""
    both = _coefficients(a1), _coefficients(a2)
    return [np.concatenate([np.zeros(max(map(len, both)) - len(p), int), p]) for p in both]


def polyder(p: Tree, m: int = 1) -> Tree:
    p, m = _coefficients(p), whole_number("m", m, 0)
    return p[: max(0, len(p) - m)] * [math.perm(power, m) for power in range(len(p) - 1, m - 1, -1)]


def polyint(p: Tree, m: int = 1, k: Tree = 0) -> Tree:
    (p, constants), rounded = widened(_coefficients(p), 0 if k is None else k)
    constants = constants.reshape(-1)
    if (m := whole_number("m", m, 0)) > len(constants) != 1:
        raise ValueError(f"k must be one number, or at least {m} of them")
    for step in range(m):
        p = concatenate([p / np.arange(len(p), 0, -1), constants[step % len(constants)][None]])
    return rounded(p)


def poly(seq_of_zeros: Tree) -> Tree:
    """The coefficients are real if the roots come in conjugate pairs."""
    (zeros,), rounded = widened(seq_of_zeros)
    zeros = linalg.eigvals(zeros) if zeros.ndim == 2 else _coefficients(zeros)
    p: Tree = np.zeros_like(zeros, shape=len(zeros) + 1)
    p[0] = 1
    for zero in zeros:
        p[1:] -= zero * p[:-1]
    mirrored = zeros[:, None] == zeros.conj()
    paired = (mirrored.sum(1) == (zeros[:, None] == zeros).sum(1)).all()
    return rounded(p.real if paired else p)


def polyfit(x: Tree, y: Tree, deg: int) -> Tree:
    """Solves the least-squares problem in floats that hold each power of x exactly."""
    (wide, y), rounded = widened(x, y)
    bits = within_limit(max(wide.bits, whole_number("deg", deg, 0) * (wide.bits // 2)), "a power of x")
    return rounded(linalg.lstsq(vander(wide.astype(bits=bits), deg + 1), y)[0])


def interp(x: Tree, xp: Tree, fp: Tree, left: Tree = None, right: Tree = None) -> Tree:
    (x, xp, fp, *ends), rounded = widened(x, xp, fp, *(0 if end is None else end for end in (left, right)))
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError(f"xp and fp must be vectors of one length, not shapes {xp.shape} and {fp.shape}")
    at = clip(searchsorted(xp, x, "right") - 1, 0, len(xp) - 1)
    after = clip(at + 1, 0, len(xp) - 1)
    between = (fp[at] * (xp[after] - x) + fp[after] * (x - xp[at])) / (xp[after] - xp[at])
    result = where(x < xp[0], fp[0] if left is None else ends[0], where(x >= xp[-1], fp[-1], between))
    return rounded(result if right is None else where(x > xp[-1], ends[1], result))


def trapezoid(y: Tree, x: Tree = None, dx: Tree = 1, axis: int = -1) -> Tree:
    (y, steps), rounded = widened(y, dx if x is None else x)
    y = np.moveaxis(y, axis, -1)
    if x is not None:
        steps = np.diff(steps if steps.ndim == 1 else np.moveaxis(steps, axis, -1))
    return rounded((steps * (y[..., 1:] + y[..., :-1])).sum(-1) / 2)


def _derivative(f: Tree, spacing: Tree, edge_order: int) -> Tree:
    """Differentiates along the last axis, by the parabola through three points or the line through two."""
    if f.shape[-1] <= edge_order or (spacing.ndim and spacing.shape != f.shape[-1:]):
        raise ValueError(
            f"an axis of {f.shape[-1]} points is too short, or has another number of coordinates"
        )
    steps = np.diff(spacing) if spacing.ndim else np.broadcast_to(spacing, f.shape[-1] - 1)
    slopes = np.diff(f) / steps
    bends = np.diff(slopes) / (steps[1:] + steps[:-1])
    first, last = slopes[..., :1], slopes[..., -1:]
    if edge_order == 2:
        first, last = first - bends[..., :1] * steps[0], last + bends[..., -1:] * steps[-1]
    return concatenate([first, slopes[..., :-1] + bends * steps[:-1], last], -1)


def gradient(f: Tree, *varargs: Tree, axis: Tree = None, edge_order: int = 1) -> Tree:
    (f, *spacings), rounded = widened(f, *(varargs or [1]))
    axes = normalize_axis_tuple(range(f.ndim) if axis is None else axis, f.ndim)
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order must be 1 or 2, not {edge_order!r}")
    if len(
        spacings := spacings * len(axes) if len(spacings) == 1 and not spacings[0].ndim else spacings
    ) != len(axes):
        raise TypeError(f"a gradient along {len(axes)} axes takes one spacing, or one for each")
    results = tuple(
        rounded(np.moveaxis(_derivative(np.moveaxis(f, k, -1), spacing, edge_order), -1, k))
        for k, spacing in zip(axes, spacings, strict=True)
    )
    return results[0] if len(results) == 1 else results


def logspace(start: Tree, stop: Tree, num: int = 50, endpoint: bool = True, base: Tree = 10) -> Tree:
    (start, stop, base), rounded = widened(start, stop, base)
    return rounded(base ** linspace(start, stop, num, endpoint=endpoint))
