"""A short text for an array of any size, width and state."""

import numpy as np
import pyopencl as cl

from bigfix._numbers import _convert
from bigfix._numbers._marks import Mark
from bigfix._numbers._types import Dtype

from . import _move, _selection, _transfer
from ._storage import Storage

DIGITS = 20  # significant ones
EDGE = 3  # elements shown at each end of a long axis
MOST = 200  # elements shown without skipping any


def _element(raw: int, mark: int, dtype: Dtype) -> str:
    if mark:
        return Mark(mark).name.lower()
    if dtype.host_dtype:
        return str(np.dtype(dtype.host_dtype).type(raw))
    text = _convert.to_text(raw, dtype.as_number)
    sign, (whole, _, fraction) = "-" * (raw < 0), text.lstrip("-").partition(".")
    digits = (whole + fraction).lstrip("0")
    exponent = len(digits) - len(fraction) - 1
    more = "..." if digits[DIGITS:].strip("0") else ""
    if not digits or -6 <= exponent < DIGITS:
        return text[: len(text) - len(digits[DIGITS:])].removesuffix(".") + more
    return f"{sign}{digits[0]}.{digits[1:DIGITS].rstrip('0') or '0'}{more}e{exponent:+}"


def _texts(storage: Storage) -> list[str]:
    pairs = zip(
        _convert.word_raws(_transfer.download(storage)), _transfer.read_marks(storage).flat, strict=True
    )
    return [_element(raw, int(mark), storage.dtype) for raw, mark in pairs]


def _joined(real: str, imag: str | None = None) -> str:
    if imag is None:
        return real
    return next(filter(str.isidentifier, (real, imag)), _convert.complex_text(real, imag))


def _body(name: str, parts: tuple[Storage, ...]) -> str:
    # Of a long axis only the ends are fetched, and one element between them for NumPy to leave out.
    long, shape = parts[0].size > MOST, parts[0].shape
    axes = [np.r_[: EDGE + 1, n - EDGE : n] if long and n > 2 * EDGE else np.arange(n) for n in shape]
    index = _selection.select(shape, np.ix_(*axes))
    texts = _convert.shaped(map(_joined, *(_texts(_move.gather(part, index)) for part in parts)), index.shape)
    return np.array2string(
        texts,
        100,
        separator=", ",
        prefix=f"{name}(",
        formatter={"all": str},
        threshold=0 if long else MOST,
        edgeitems=EDGE,
    )


def describe(name: str, parts: tuple[Storage, ...]) -> str:
    storage, dtype = parts[0], parts[0].dtype
    details = [str(dtype) if dtype.fixed else f"dtype={dtype}"]
    if not 0 < storage.size <= MOST:
        details.insert(0, f"shape={storage.shape}")
    try:
        body = _body(name, parts) if storage.size else "[]"
    except (MemoryError, RuntimeError, cl.Error) as error:
        body = f"<unreadable: {error}>"
    return f"{name}({body}, {', '.join(details)})"
