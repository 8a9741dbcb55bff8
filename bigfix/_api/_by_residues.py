"""Recognises a sum of broadcast products as a matrix product, and does it in RNS where that is faster.

The residue number system and its CRT are in bigfix/_matrix. The other way, term by term, is in _dot.py.
"""

from __future__ import annotations

import math

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import conversion
from bigfix._arrays._shaped import Shaped
from bigfix._matrix._method import Sizes
from bigfix._matrix._product import LEAST_SECONDS, Factor, Product
from bigfix._memory._storage import form_of
from bigfix._numbers._types import Format
from bigfix._runtime import _options
from bigfix._runtime._checks import WrongResults
from bigfix._runtime._hardware import Hardware


def _term_cost(hardware: Hardware, a_words: int, b_words: int) -> float:
    """Estimates the cost of making, storing and summing one exact product, in the unit of `Hardware.rate`."""
    return 25 * (a_words + b_words) + a_words * b_words * (0.125 if hardware.tensor_cores else 1.5)


def _is_in_order(array: Shaped, axes: list[int]) -> bool:
    long = [axis for axis in axes if array.shape[axis] > 1]
    return long == sorted(long)


def _arranged(array: Shaped, axes: list[int]) -> Shaped:
    """Returns the array with only these axes, in this order. Any others have length 1."""
    if _is_in_order(array, axes):
        return array._viewed([array.shape[axis] for axis in axes])
    others = [axis for axis in range(array.ndim) if axis not in axes]
    return array.transpose(axes + others)._viewed([array.shape[axis] for axis in axes])


def _factor(array: Shaped, stack: list[int], lines: list[int], axis: int, ready: bool) -> Factor:
    """Returns an array as one factor of a matrix product.

    With `ready=False` the transpose is skipped, so use the result only to estimate a cost.
    """
    inner, fmt = not _is_in_order(array, [*stack, *lines, axis]), array._dtype.as_number
    if ready:
        array = _arranged(array, [*stack, axis, *lines] if inner else [*stack, *lines, axis])
    numbers = array if array._dtype is fmt else conversion(fmt)(array)
    return Factor(numbers._storages, inner, min(fmt.bits, 32 * array._dtype.words))


def contracted(a: Shaped, b: Shaped, axis: int, fmt: Format) -> Shaped | None:
    """Returns the sum along `axis` of a * b rounded to `fmt`, or None if term by term is better.

    Both have as many axes. An axis that only `a` has counts rows, one that only `b` has counts columns, and
    one that they share counts the matrices of a stack.
    """
    others = [each for each in range(a.ndim) if each != axis]
    stack = [each for each in others if a.shape[each] == b.shape[each]]
    rows, columns = ([each for each in others if each not in stack and x.shape[each] == 1] for x in (b, a))
    shape = [a.shape[each] * (b.shape[each] if each in columns else 1) for each in range(a.ndim)]
    sizes = Sizes(*(math.prod(shape[each] for each in axes) for axes in (stack, rows, columns, [axis])))
    hardware, words = a.device._hardware, (x._dtype.as_number.words for x in (a, b))
    by_terms = math.prod(sizes) * len(a._views) * len(b._views) * _term_cost(hardware, *words)
    if (
        by_terms <= LEAST_SECONDS * hardware.rate
        or min(sizes.rows, sizes.columns) == 1
        or a.shape[axis] != b.shape[axis]
        or _options.current().forces_engine
    ):
        return None

    def product(ready: bool) -> Product:
        factors = _factor(a, stack, rows, axis, ready), _factor(b, stack, columns, axis, ready)
        shift = a._dtype.frac_bits + b._dtype.frac_bits - fmt.frac_bits
        return Product(*factors, sizes, shift, form_of(a.device, tuple(shape[each] for each in order), fmt))

    order = stack + rows + columns
    if not product(False).cost < by_terms or (ready := product(True)).cost == math.inf:
        return None
    try:
        parts = ready.run()
    except WrongResults:
        return None
    return _arranged((Array if len(parts) == 1 else Complex)._of(*parts), [*map(order.index, others)])
