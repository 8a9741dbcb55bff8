"""Classifies Python and NumPy values that are used as operands, and makes storages of them."""

import numbers
import operator
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpz

from bigfix._numbers import _convert, _digits, _values
from bigfix._numbers._from_numpy import exact_words
from bigfix._numbers._sizes import GROUP_BITS, round_up, signed_length
from bigfix._numbers._types import BOOL, INT64, Dtype
from bigfix._numbers._values import Objects
from bigfix._runtime import _options
from bigfix._runtime._checks import Comparison, checked, sample
from bigfix._runtime._choice import Device
from bigfix._runtime._kernels import kernels
from bigfix._runtime._offload import Work, offloaded

from ._on_host import converting_seconds, work_of
from ._side import elements_of
from ._storage import Storage, empty, form_of, holding
from ._transfer import upload

HOST_TYPES = (numbers.Complex, Decimal, str, np.bool_, np.ndarray, list, tuple, range)
FEW = 1000  # so many bools or int64s stay on the host without more ado
FEW_NUMBERS = 50  # so many are converted faster one by one than by NumPy
MANY_INTS = 10_000  # from this many ints, it is faster to have the device convert them
DIGIT_PIECE_BYTES = 1 << 20  # digits are uploaded in pieces of this size, which stay in the CPU's cache
LEAST_PIECE = 256  # numbers in a piece; with fewer, the device would be mostly idle


class Sort(NamedTuple):
    """The category of a host value, which is all that a traced program depends on."""

    small: Dtype | None  # bool or int64, if it is one
    int_bits: int  # a width that holds it, if it is an integer, and else 0
    complex: bool = False
    single: bool = True  # one value, and not a sequence or an array


_BOOLS, _INTS, _REALS = Sort(BOOL, GROUP_BITS), Sort(INT64, GROUP_BITS), Sort(None, 0)
_COMPLEX = Sort(None, 0, complex=True)


def sort_of(value: Any) -> Sort:
    """Classifies a scalar, or a sequence or array by the most general of its elements."""
    if type(value) is float:  # the checks of abstract classes below are slow
        return _REALS
    if type(value) is int and -(2**63) <= value < 2**63:
        return _INTS
    if isinstance(value, bool | np.bool_):
        return _BOOLS
    if _values.is_integer(value):
        length = signed_length(int(value))
        return _INTS if length <= 64 else Sort(None, round_up(length, GROUP_BITS))
    if not isinstance(value, np.ndarray | list | tuple | range) and not _values.is_matrix(value):
        return _COMPLEX if _values.is_complex(value) else _REALS
    return _sort_of_elements(value)._replace(single=False)


def _sort_of_elements(value: object) -> Sort:
    if isinstance(value, np.ndarray) and value.dtype.kind in "bifc":
        return {"b": _BOOLS, "i": _INTS, "f": _REALS, "c": _COMPLEX}[value.dtype.kind]
    elements = _values.objects(value).flat
    sorts = {_REALS if isinstance(item, np.ndarray | list | tuple) else sort_of(item) for item in elements}
    if sorts & {_REALS, _COMPLEX}:
        return _COMPLEX if _COMPLEX in sorts else _REALS
    return max(
        sorts, key=lambda sort: (sort.int_bits, sort.small is None, sort.small is INT64), default=_INTS
    )


def small_storage(device: Device, values: object, dtype: Dtype) -> Storage:
    """Uploads values as bool or int64."""
    array = np.asarray(_values.with_lists(values), f"<i{4 * dtype.words}", order="C")
    if array.size <= FEW and _options.current().engine in ("auto", "host"):
        return holding(form_of(device, array.shape, dtype), array.ravel().tolist())
    return upload(device, array.reshape(-1).view("<u4").reshape(*array.shape, dtype.words), dtype)


def number_storage(device: Device, values: object, dtype: Dtype, convert: Callable[[Any], int]) -> Storage:
    """Uploads values, which `convert` turns into raw integers. It must not change one that `dtype` holds."""
    if type(values) is np.ndarray and values.size > FEW_NUMBERS and (found := exact_words(values, dtype)):
        words, left_out = found
        raws = [convert(value) for value in values.ravel()[left_out].tolist()]
        words[left_out] = _convert.raw_words(_values.shaped(raws, (len(raws),)), 32 * dtype.words)
        return upload(device, words.reshape(*values.shape, dtype.words), dtype)
    values = _values.objects(values)
    return raw_storage(device, _values.shaped(_values.each(convert, values), values.shape), dtype)


def _compare_digits(
    storage: Storage | None, device: Device, ints: Objects, fmt: Dtype
) -> Iterator[Comparison]:
    for run in sample(ints.size):
        if storage:
            expected = ints.flat[run].tolist()
            yield Comparison(map(hash, expected), elements_of(storage, run) == expected)


@checked(_compare_digits)
def _from_digits(device: Device, ints: Objects, fmt: Dtype) -> Storage | None:
    """Uploads CPython's 30-bit digits of the ints, for the device to repack into words.

    Returns None if that would not pay, or unless all are plain ints well inside the format's range.
    """
    count = _digits.digit_count(32 * fmt.words)
    step = DIGIT_PIECE_BYTES // (4 * count + 4)
    if ints.size < MANY_INTS or step < LEAST_PIECE or not _digits.readable():
        return None
    storage, flat = empty(device, ints.shape, fmt), ints.reshape(-1)
    runtime, form = storage.runtime, storage.form
    buffer = runtime.allocate(DIGIT_PIECE_BYTES, "a transfer")
    for first in range(0, ints.size, step):
        if (rows := _digits.digit_rows(flat[first : first + step], 32 * fmt.words)) is None:
            return None
        runtime.write(buffer, rows)
        kernel = kernels(runtime, "moves/digits.cl", LAYOUT=form.layout.name)["digits"]
        kernel(len(rows), buffer, count, first, storage.buffer, fmt.words, form.span, form.pitch)
    return storage


def _keep_on_host(device: Device, ints: Objects, fmt: Dtype) -> Storage:
    try:
        raws = list(map(mpz, map(operator.index, ints.ravel().tolist())))
        fits = not raws or max(signed_length(min(raws)), signed_length(max(raws))) <= 32 * fmt.words
    except TypeError:
        fits = False
    if not fits:
        _convert.raw_words(ints, 32 * fmt.words)  # which raises, and names the element
    return holding(form_of(device, ints.shape, fmt), raws)


def _keeping(device: Device, ints: Objects, fmt: Dtype) -> Work:
    form = form_of(device, ints.shape, fmt)
    return work_of(form, converting_seconds(form, form.size))


@offloaded(_keep_on_host, _keeping)
def raw_storage(device: Device, ints: Objects, fmt: Dtype) -> Storage:
    """Uploads an object array of raw integers."""
    return _from_digits(device, ints, fmt) or upload(device, _convert.raw_words(ints, 32 * fmt.words), fmt)
