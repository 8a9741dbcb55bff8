"""Applies the conversions of _convert.py, which are written for fixed point, to the elements of any type."""

from collections.abc import Callable
from typing import Any

from . import _convert, _float_values
from ._binary import Scaled, unpacked
from ._types import Dtype, Float, Precise
from ._values import HostValue

_OF_FLOATS: dict[object, Callable[[int, Float], HostValue]] = {
    _convert.to_text: _float_values.to_text,
    _convert.to_float: _float_values.to_float,
    _convert.to_mpfr: _float_values.to_mpfr,
}
_EXACT = _convert.to_fraction, _convert.to_ratio
_TO_NUMPY = _convert.to_numpy_float, _convert.to_numpy_int


def precise(dtype: Dtype) -> Precise:
    return dtype if isinstance(dtype, Float) else dtype.as_number


def scaled_of(raw: int, dtype: Dtype) -> Scaled:
    """Returns an element as a mantissa and an exponent."""
    return unpacked(raw, dtype) if isinstance(dtype, Float) else (raw, -dtype.frac_bits)


def converter(convert: Callable[..., Any], dtype: Dtype, *more: object) -> Callable[[int], HostValue]:
    """Returns the function `convert(raw, fmt, *more)` of raw integers. An unlisted one gives integers."""
    if not isinstance(dtype, Float):
        fmt = dtype.as_number
        return lambda raw: convert(raw, fmt, *more)
    if own := _OF_FLOATS.get(convert):
        return lambda raw: own(raw, dtype)
    if convert in _TO_NUMPY:
        return lambda raw: convert(*_float_values.within_numpy(raw, dtype), *more)
    return lambda raw: convert(*_float_values.as_fixed_point(raw, dtype, None if convert in _EXACT else -2))
