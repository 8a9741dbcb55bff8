"""Makes the `repr` of an array, which stays short at any size and width, and follows np.set_printoptions."""

from fractions import Fraction
from typing import Any

import numpy as np

from bigfix._numbers import _convert, _decimals, _float_values, _values
from bigfix._numbers._marks import Mark
from bigfix._numbers._reading_out import converter, precise
from bigfix._numbers._types import Dtype, Float, Precise
from bigfix._runtime._opencl import cl

from . import _move, _selection, _transfer
from ._storage import Storage
from ._views import selection_of

DIGITS = 20  # significant digits that are shown by default
# NumPy's defaults suit short numbers, so OWN_DEFAULTS replaces each that the user has not changed.
NUMPY_DEFAULTS = {"precision": 8, "threshold": 1000, "linewidth": 75}
OWN_DEFAULTS = {"precision": None, "threshold": 200, "linewidth": 100}

Options = dict[str, Any]


def _print_options() -> Options:
    options: Options = dict(np.get_printoptions())
    return options | {
        key: OWN_DEFAULTS[key] for key, value in NUMPY_DEFAULTS.items() if options[key] == value
    }


class _Formattable(Fraction):
    """The exact value that a user's formatter gets. It accepts the format specs of a float."""

    raw: int
    fmt: Precise

    def __format__(self, spec: str) -> str:
        return _decimals.formatted([self.raw], self.fmt, spec)

    def __str__(self) -> str:
        return format(self)


def _leading_digits(raw: int, fmt: Precise, suppress: bool) -> str:
    """Returns the first DIGITS significant digits, truncated, with "..." if nonzero ones follow."""
    text = _decimals.text_of(raw, fmt)
    if "e" in text:  # a float's own
        digits, _, exponent_text = text.partition("e")
        kept = DIGITS + 1 + (raw < 0)
        return f"{digits[:kept]}{'...' * bool(digits[kept:])}e{exponent_text}"
    sign, (whole, _, fraction) = "-" * (raw < 0), text.lstrip("-").partition(".")
    digits = (whole + fraction).lstrip("0")
    exponent = len(digits) - len(fraction) - 1
    more = "..." if digits[DIGITS:].strip("0") else ""
    if not digits or ((suppress or exponent >= -6) and exponent < DIGITS):
        return text[: len(text) - len(digits[DIGITS:])].removesuffix(".") + more
    return f"{sign}{digits[0]}.{digits[1:DIGITS].rstrip('0') or '0'}{more}e{exponent:+}"


def _to_places(raw: int, fmt: Precise, options: Options) -> str:
    """Rounds to the `precision` of the print options, in scientific notation if the number is tiny."""
    places = min(8 if options["precision"] is None else options["precision"], _decimals.MOST_PLACES)
    if isinstance(fmt, Float):
        exponent = _float_values.significant_digits(raw, fmt, places + 1)[1]
        tiny = exponent >= 16 or (exponent < -4 and not options["suppress"])
    else:
        tiny = 0 < 10_000 * abs(raw) < 1 << fmt.frac_bits and not options["suppress"]
    whole, fraction, suffix = (_decimals.scientific if tiny else _decimals.fixed)(raw, fmt, places)
    fraction = fraction if options["floatmode"] == "fixed" else fraction.rstrip("0") or "0"
    return f"{'-' * (raw < 0)}{whole}.{fraction}{suffix}"


def _number(raw: int, fmt: Precise, options: Options) -> str:
    formatters = options["formatter"] or {}
    kinds = ("float", "float_kind", "all") if fmt.frac_bits else ("int", "int_kind", "all")
    if formatter := next(filter(None, map(formatters.get, kinds)), None):
        value = _Formattable(converter(_convert.to_fraction, fmt)(raw))
        value.raw, value.fmt = raw, fmt
        return str(formatter(value))
    if options["precision"] is None and options["floatmode"] not in ("fixed", "unique"):
        text = _leading_digits(raw, fmt, options["suppress"])
    elif options["floatmode"] == "unique" or not fmt.frac_bits:
        text = _decimals.text_of(raw, fmt)
    else:
        text = _to_places(raw, fmt, options)
    return text if raw < 0 else options["sign"].strip("-") + text


def _element(raw: int, mark: int, dtype: Dtype, options: Options) -> str:
    if mark:
        return Mark(mark).name.lower()
    if dtype.host_dtype:
        return np.array2string(np.array(raw, dtype.host_dtype))
    return _number(raw, precise(dtype), options)


def _texts(storage: Storage, options: Options) -> list[str]:
    pairs = zip(
        _convert.word_raws(_transfer.download(storage)), _transfer.read_marks(storage).flat, strict=True
    )
    return [_element(raw, int(mark), storage.dtype, options) for raw, mark in pairs]


def _joined(real: str, imag: str | None = None) -> str:
    """Joins the texts of an element's parts. If either is the name of a mark, that is all it shows."""
    if imag is None:
        return real
    return next(filter(str.isidentifier, (real, imag)), _convert.complex_text(real, imag.lstrip("+ ")))


def _body(name: str, parts: tuple[Storage, ...], options: Options) -> str:
    # Only the ends of a long axis are fetched, with one more element for NumPy to replace by "...".
    long, shape, edge = parts[0].size > options["threshold"], parts[0].shape, options["edgeitems"]
    axes = [np.r_[: edge + 1, n - edge : n] if long and n > 2 * edge else np.arange(n) for n in shape]
    index = _selection.select(selection_of(parts[0].form), np.ix_(*axes))
    texts = map(_joined, *(_texts(_move.gather(part, index), options) for part in parts))
    return np.array2string(
        _values.shaped(texts, index.shape),
        options["linewidth"],
        separator=", ",
        prefix=f"{name}(",
        formatter={"all": str},
        threshold=0 if long else parts[0].size,
    )


def describe(name: str, parts: tuple[Storage, ...]) -> str:
    """Returns the `repr` of an array of the class `name`, even if its device cannot be read."""
    storage, dtype, options = parts[0], parts[0].dtype, _print_options()
    details = [dtype.in_repr]
    if not 0 < storage.size <= options["threshold"]:
        details.insert(0, f"shape={storage.shape}")
    try:
        body = _body(name, parts, options) if storage.size else "[]"
    except (MemoryError, RuntimeError, cl.Error) as error:
        body = f"<unreadable: {error}>"
    return f"{name}({body}, {', '.join(details)})"
