"""Norms of vectors and matrices, each the exact value rounded once.

Squares and sums are exact, in formats as wide as they need, so only a last square root or conversion rounds.
The exception is a sum of complex magnitudes, which takes Ziv's iteration.
"""

import functools
from collections.abc import Callable

from bigfix._api import _reductions
from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import conversion, elementwise
from bigfix._arrays._shaped import Shaped
from bigfix._numbers._format import narrowest_format, with_headroom
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import Format
from bigfix._ops import _sqrt
from bigfix._ops._exact import Exact, exact_product, exact_sum
from bigfix._ops._scaled import compare, resized, scaled
from bigfix._tracing import _tree
from bigfix._tracing._trace import Traced, TracedComplex

Axes = tuple[int, ...]


def _squared(x: Traced | TracedComplex) -> Traced:
    """Records |x|**2 exactly."""
    return functools.reduce(exact_sum, (exact_product(part, part) for part in _tree.leaves(x)))


_squares = elementwise(_squared)
_magnitudes = elementwise(lambda x: abs(Exact(x)).numerator)


@functools.lru_cache(maxsize=64)
def _roots(fmt: Format) -> Callable[[Array], Array]:
    return elementwise(lambda x: _sqrt.root(x, fmt))


@functools.lru_cache(maxsize=64)
def _is_decided(fmt: Format) -> Callable[[Array], Array]:
    """Returns the elementwise test of whether all values within 2**31 ulps of x round alike in `fmt`."""

    def is_decided(x: Traced) -> Traced:
        error = scaled(x.trace.constant(1), x.exponent + 31)
        wide = narrowest_format(x.type.as_number.int_bits + 2, fmt.frac_bits)
        low, high = (resized(exact_sum(x, error, subtract), wide, nearest=True) for subtract in (True, False))
        return compare(low, high, equal=True)

    return elementwise(is_decided)


def _summed(x: Array, axes: Axes) -> Array:
    """Sums exactly along the axes, which keep the length 1."""
    sums: Array = _reductions.exact_sums(x, axes, with_headroom(x._dtype))
    return sums


def euclidean(x: Shaped, axes: Axes, fmt: Format) -> Array:
    """Returns the 2-norm or the Frobenius norm along the axes, which keep the length 1."""
    return _roots(fmt)(_summed(_squares(x), axes))


def largest_sum(x: Shaped, summed: Axes, compared: Axes, fmt: Format) -> Array:
    """Sums magnitudes along `summed`, and returns the largest along `compared`: a 1-norm or an inf-norm."""

    def total(magnitudes: Array) -> Array:
        sums = _summed(magnitudes, summed)
        if not all(sums.shape[axis] for axis in compared):
            return _summed(sums, compared)
        largest: Array = _reductions.max(sums, compared, keepdims=True)
        return largest

    rounded: Callable[[Array], Array] = conversion(fmt)
    if not isinstance(x, Complex):
        return rounded(total(_magnitudes(x)))
    # A sum of roots of integers is an integer or irrational. So it is never a tie, and enough bits settle it.
    squares, guard = _squares(x), GROUP_BITS
    while True:
        wide = narrowest_format(x.int_bits + 1, fmt.frac_bits + guard)
        result = total(_roots(wide)(squares))
        if _is_decided(fmt)(result).all():
            return rounded(result)
        guard *= 2
