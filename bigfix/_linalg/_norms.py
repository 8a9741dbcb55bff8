"""Norms of vectors and matrices, each the exact value rounded once."""

import functools
from collections.abc import Callable
from typing import Any

from bigfix._api import _reductions
from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import conversion, elementwise
from bigfix._numbers._format import narrowest_format, with_headroom
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import Format
from bigfix._ops import _sqrt
from bigfix._ops._exact import Exact, exact_product, exact_sum
from bigfix._ops._scaled import compare, resized, scaled
from bigfix._tracing import _tree

Axes = tuple[int, ...]


def _squared(x: Any) -> Any:
    return functools.reduce(exact_sum, (exact_product(part, part) for part in _tree.leaves(x)))


_squares = elementwise(_squared)
_magnitudes = elementwise(lambda x: abs(Exact(x)).numerator)


@functools.lru_cache(maxsize=64)
def _roots(fmt: Format) -> Callable[..., Any]:
    return elementwise(lambda x: _sqrt.root(x, fmt))


@functools.lru_cache(maxsize=64)
def _is_settled(fmt: Format) -> Callable[..., Any]:
    """Whether all values within 2**31 last places of x round alike."""

    def is_settled(x: Any) -> Any:
        error, wide = (
            scaled(x.trace.constant(1), x.exponent + 31),
            narrowest_format(x.type.int_bits + 2, fmt.frac_bits),
        )
        low, high = (resized(exact_sum(x, error, subtract), wide, nearest=True) for subtract in (True, False))
        return compare(low, high, equal=True)

    return elementwise(is_settled)


def _summed(x: Any, axes: Axes) -> Any:
    return _reductions.exact_sums(x, axes, with_headroom(x._dtype))


def euclidean(x: Any, axes: Axes, fmt: Format) -> Any:
    return _roots(fmt)(_summed(_squares(x), axes))


def largest_sum(x: Any, summed: Axes, compared: Axes, fmt: Format) -> Any:
    """The largest along `compared` of the sums of magnitudes along `summed`."""

    def total(magnitudes: Any) -> Any:
        sums = _summed(magnitudes, summed)
        if not all(sums.shape[axis] for axis in compared):
            return _summed(sums, compared)
        return _reductions.max(sums, compared, keepdims=True)

    if not isinstance(x, Complex):
        return conversion(fmt)(total(_magnitudes(x)))
    # A sum of roots of integers is an integer or irrational. So it is never a tie, and enough bits settle it.
    squares, guard = _squares(x), GROUP_BITS
    while True:
        wide = narrowest_format(x.int_bits + 1, fmt.frac_bits + guard)
        result = total(_roots(wide)(squares))
        if _is_settled(fmt)(result).all():
            return conversion(fmt)(result)
        guard *= 2
