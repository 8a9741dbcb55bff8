"""The functions that operators and methods call, but that have no public name.

The lower folders reach them as `bigfix._internal`, since they cannot import from this one.
"""

import functools
import operator

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import Conversion, Elementwise, OperandT, as_result, conversion, elementwise
from bigfix._floats import _parts
from bigfix._numbers._types import Dtype
from bigfix._ops import _arithmetic, _complex_arithmetic, _rounding
from bigfix._tracing import _tree
from bigfix._tracing._trace import Traced

from ._defining import any_floating, as_floats_if_integers, real_only, real_or_complex, real_valued

positive: Elementwise[Array | Complex] = real_or_complex(_arithmetic.positive, _complex_arithmetic.positive)
left_shift: Elementwise[Array | Complex] = real_or_complex(
    _arithmetic.left_shift, _complex_arithmetic.left_shift
)
right_shift: Elementwise[Array | Complex] = real_or_complex(
    _arithmetic.right_shift, _complex_arithmetic.right_shift
)
equal: Elementwise[Array] = real_valued(_arithmetic.equal, _complex_arithmetic.equal)
not_equal: Elementwise[Array] = real_valued(_arithmetic.not_equal, _complex_arithmetic.not_equal)
less: Elementwise[Array] = real_only(_arithmetic.less)
less_equal: Elementwise[Array] = real_only(_arithmetic.less_equal)
bitwise_and: Elementwise[Array] = real_only(_arithmetic.bitwise_and)
bitwise_or: Elementwise[Array] = real_only(_arithmetic.bitwise_or)
bitwise_xor: Elementwise[Array] = real_only(_arithmetic.bitwise_xor)
invert: Elementwise[Array] = real_only(_arithmetic.invert)
complex_from: Elementwise[Complex] = elementwise(
    lambda *parts: _complex_arithmetic.complex(*as_floats_if_integers(parts, always=False))
)


def convert(x: OperandT, dtype: Dtype) -> OperandT:
    """Returns the nearest values of another type, and marks those that do not fit."""
    return conversion(dtype)(x)


def convert_result(x: OperandT, dtype: Dtype) -> OperandT:
    """Converts as `convert` does, but raises TypeError where a type of integers would lose a fraction."""
    return as_result(dtype)(x)


@functools.lru_cache(maxsize=64)
def _to_decimals(decimals: int) -> Conversion:
    def rounded(part: Traced) -> Traced:
        return (_parts.to_decimals if any_floating(part) else _rounding.to_decimals)(part, decimals)

    return elementwise(lambda x: _tree.mapped(rounded, x))


def round_to_decimals(a: OperandT, decimals: int = 0) -> OperandT:
    """Rounds to a number of decimals, as `numpy.round` and Python's `round` do."""
    return _to_decimals(operator.index(decimals))(a)
