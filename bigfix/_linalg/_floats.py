"""Lets the solvers take floats. Each matrix is scaled by a power of two, and becomes fixed point exactly.

The fraction has twice the precision, and as many more bits as the exponents in one matrix are apart. A result
that overflows, or a determinant with too few bits, is computed again in a wider format.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from bigfix._api import _functions
from bigfix._api._comparisons import isvalid
from bigfix._api._create import ones
from bigfix._api._float_parts import ldexp
from bigfix._api._float_sums import exact_floats, exponents, top_and_span
from bigfix._api._join import as_arrays
from bigfix._api._powers import sqrt
from bigfix._arrays._array import Array
from bigfix._arrays._exactly import over_denominators
from bigfix._arrays._fuse import conversion
from bigfix._arrays._lists import as_floats, format_among
from bigfix._floats._ziv import working
from bigfix._memory import _transfer
from bigfix._numbers._format import with_whole_part
from bigfix._numbers._operands import Reach
from bigfix._numbers._sizes import GROUP_BITS, LIMB_BITS, round_up
from bigfix._numbers._types import Dtype, Float, Format
from bigfix._tracing import _tree
from bigfix._tracing._tree import Tree

from ._entries import refuse_width
from ._operands import full_name

Solver = TypeVar("Solver", bound=Callable[..., Any])
Degrees = Sequence[float]  # a result grows as these powers of the operands
ORDER = np.inf  # stands for the degree of a determinant
SPARE_BITS = 48


def scaled(a: Tree) -> tuple[Tree, Array, int]:
    """Returns each matrix over 2**top, the exponent `top` of its largest entry, and the widest gap below."""
    for storage in a._storages:
        _transfer.refuse_marked(_transfer.read_marks(storage), storage.dtype, storage.shape)
    axes = tuple(range(a.ndim)[-2:])
    if not a.size:
        return a, exponents(a).sum(axes), 0
    top, span = top_and_span(a, axes)
    return _tree.mapped(lambda part: ldexp(part, -top), a), top._viewed(a.shape[:-2]), span


def _in_fixed_point(
    solve: Callable[..., Tree], arrays: list[Tree], span: int, fmt: Float, order: int
) -> Tree:
    """Returns the results in a format that is wide enough. `order` is 0 unless they are determinants."""
    exact = span + max(a.bits for a in arrays)  # the operands' fraction
    whole, frac_bits = fmt.bits + span + SPARE_BITS, max(exact, 2 * fmt.bits + span + SPARE_BITS)
    while True:
        refuse_width(whole + frac_bits + 2 * GROUP_BITS)
        fixed = conversion(Format(round_up(LIMB_BITS + frac_bits, GROUP_BITS), LIMB_BITS))
        results = solve(*map(fixed, arrays), int_bits=whole)
        if not all(isvalid(x).all() for x in _tree.leaves(results) if isinstance(x, Array)):
            whole *= 4
        elif frac_bits < order * exact and _has_small(results, fmt.bits + 4 - frac_bits):
            frac_bits = min(4 * frac_bits, order * exact)  # where a determinant is exact
        else:
            return results


def _has_small(a: Tree, exponent: int) -> bool:
    return bool((exponents(exact_floats(a)) < exponent).any())


def float_among(operands: Sequence[Tree], stays_whole: bool) -> Float | None:
    """Returns the type of a solver's results if they are floats, as those for integers mostly are."""
    fmt: Dtype | None = format_among(*operands)
    fmt = as_floats(fmt) if fmt and not stays_whole else fmt
    return fmt if isinstance(fmt, Float) else None


def also_for_floats(*degrees: Degrees | None, name: str = "") -> Callable[[Solver], Solver]:
    """Extends a solver to floats, given the degrees of each result, or None for one that is no array."""

    def decorate(solver: Solver) -> Solver:
        signature = inspect.signature(solver)
        names = list(signature.parameters)[: len(degrees[0] or [0])]

        @functools.wraps(solver)
        def call(*args: object, **kwargs: object) -> Tree:
            given = signature.bind(*args, **kwargs).arguments
            operands = [given.pop(name) for name in names]
            stays_whole = degrees[0] == (ORDER,) or given.get("int_bits") is not None
            if not (fmt := float_among(operands, stays_whole)):
                return solver(*args, **kwargs)
            if (int_bits := given.pop("int_bits", None)) is not None:
                with_whole_part(fmt, int_bits)  # which refuses it
            return _solved(
                functools.partial(solver, **given), name or solver.__name__, operands, fmt, degrees
            )

        return cast(Solver, call)

    return decorate


def _solved(
    solve: Callable[..., Tree], name: str, operands: list[Tree], fmt: Float, degrees: Sequence[Degrees | None]
) -> Tree:
    numerators, denominators = zip(*over_denominators(operands, Reach.ALL), strict=True)
    floats = map(exact_floats, as_arrays(numerators, full_name(name))[0])
    arrays, tops, spans = zip(*map(scaled, floats), strict=True)
    order, wide = sum(arrays[0].shape[-1:]), working(fmt)
    results = _in_fixed_point(solve, list(arrays), sum(spans), fmt, order * (degrees[0] == (ORDER,)))
    one = ones((), bits=wide.bits, floating=True, device=arrays[0].device)
    scales = [ldexp(one, top) / denominator for top, denominator in zip(tops, denominators, strict=True)]

    def scaled_back(result: Tree, powers: Degrees | None) -> Tree:
        if powers is None:
            return result
        factor: Tree = one
        for scale, power in zip(scales, powers, strict=True):
            factor = factor * scale ** (order if power == ORDER else power)
        return conversion(fmt)(
            conversion(wide)(result) * factor._viewed(factor.shape + (1,) * (result.ndim - factor.ndim))
        )

    if not isinstance(results, tuple):
        return scaled_back(results, degrees[0])
    found = map(scaled_back, results, degrees)
    return results._make(found) if hasattr(results, "_make") else tuple(found)


def euclidean(x: Tree, axes: tuple[int, ...], fmt: Float) -> Array:
    """Returns the 2-norm or the Frobenius norm along the axes, which keep the length 1."""
    return conversion(fmt)(sqrt(_functions.abs2(conversion(working(fmt))(x)).sum(axes, keepdims=True)))


def largest_sum(x: Tree, summed: tuple[int, ...], compared: tuple[int, ...], fmt: Float) -> Array:
    """Sums magnitudes along `summed`, and returns the largest along `compared`: a 1-norm or an inf-norm."""
    sums = _functions.absolute(conversion(working(fmt))(x)).sum(summed, keepdims=True)
    largest = sums.max if all(sums.shape[axis] for axis in compared) else sums.sum
    return conversion(fmt)(largest(compared, keepdims=True))
