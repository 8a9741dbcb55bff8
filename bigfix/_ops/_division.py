"""Records quotients and remainders by both long division and Newton's method. The engine keeps the faster."""

from collections.abc import Callable

from bigfix._ir._on_host import Direct
from bigfix._numbers._marks import Mark
from bigfix._numbers._operands import Reach, with_fraction
from bigfix._numbers._types import INT64, Format
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _long_division, _newton_division, _on_host
from ._arithmetic import as_int64, format_of, literal_exponent, operand
from ._long_division import Sizes
from ._scaled import compare, either, marked, resized, scaled

METHODS = _newton_division, _long_division  # the steps that they share come where the first has them


def _direct(by_steps: Traced, function: Callable[..., object], a: Traced, b: Traced, *shifts: int) -> Traced:
    """Gives the host `function` in place of the steps. The divisor that it gets is marked if it is zero."""
    zero = compare(b, b.trace.constant(0), equal=True)
    return a.trace.direct(by_steps, Direct(function, shifts, 3), a, marked(b, zero, Mark.DIVISION_BY_ZERO))


def quotient(a: Traced, b: Traced, fmt: Format) -> Traced:
    """Records a / b, rounded once to `fmt`."""
    a, b = scaled(a, fmt.frac_bits - b.exponent), scaled(b, -b.exponent)
    sizes = Sizes.of(a, b, fmt.bits)
    by_products, by_words = (method.nearest_quotient(a, b, sizes, fmt) for method in METHODS)
    return _direct(either(by_words, by_products, b.value.words), _on_host.nearest_quotient, a, b, a.exponent)


def of_mantissas(a: Traced, b: Traced, fmt: Format) -> Traced:
    """Records a / b to within less than an ulp of `fmt`, for mantissas. It means nothing if `b` is zero."""
    sizes = Sizes(a.trace.constant(2 - b.exponent), fmt.frac_bits + 1, None)
    a, b = scaled(a, fmt.frac_bits - b.exponent), scaled(b, -b.exponent)
    by_products, by_words = (method.faithful_quotient(a, b, sizes, fmt) for method in METHODS)
    return either(by_words, by_products, b.value.words)


def _operands(x: Term, y: Term, fmt: Format) -> tuple[Traced, Traced]:
    return operand(x, fmt, Reach.LARGE), operand(y, fmt)


def divide(x: Term, y: Term) -> Traced:
    """Records x / y, rounded to nearest with ties to even."""
    fmt = with_fraction("a quotient", format_of(x, y))
    if (exponent := literal_exponent(y)) is not None:
        return resized(scaled(operand(x, fmt), -exponent), fmt, nearest=True)
    return quotient(*_operands(x, y, fmt), fmt)


def _integer_divmod(x: Term, y: Term) -> tuple[Traced, Traced]:
    a, b = as_int64(x), as_int64(y)
    b = marked(b, b == 0, Mark.DIVISION_BY_ZERO)
    return a.trace.record("int_floor_divide", INT64, (a, b)), a.trace.record("int_remainder", INT64, (a, b))


def floor_and_remainder(a: Traced, b: Traced, fmt: Format, bits: int | None) -> tuple[Traced, Traced]:
    """Records floor(a / b) and the remainder, in `fmt`.

    Both are marked where the quotient needs far more than `bits` bits. None allows any size, and is slower.
    """
    a, b, unit = scaled(a, -b.exponent), scaled(b, -b.exponent), b.exponent
    sizes = Sizes.of(a, b, bits)
    floors, remainders = zip(
        *(method.floor_and_remainder(a, b, sizes, fmt, unit) for method in METHODS), strict=True
    )
    floor, rest = (either(ways[1], ways[0], b.value.words) for ways in (floors, remainders))
    shifts = max(a.exponent, 0), max(-a.exponent, 0)
    return (
        _direct(floor, _on_host.floor_quotient, a, b, *shifts, fmt.frac_bits),
        _direct(rest, _on_host.remainder, a, b, *shifts, unit - shifts[1] + fmt.frac_bits),
    )


def _divmod(x: Term, y: Term, any_quotient: bool) -> tuple[Traced, Traced]:
    if (fmt := format_of(x, y)) is None:
        return _integer_divmod(x, y)
    return floor_and_remainder(*_operands(x, y, fmt), fmt, None if any_quotient else fmt.int_bits)


def floor_divide(x: Term, y: Term) -> Traced:
    """Records the greatest whole number that is at most x / y."""
    return _divmod(x, y, any_quotient=False)[0]


def remainder(x: Term, y: Term) -> Traced:
    """Records x - y * (x // y) exactly. It has the sign of y, and is right even where x // y overflows."""
    return _divmod(x, y, any_quotient=True)[1]


def divmod(x: Term, y: Term) -> tuple[Traced, Traced]:
    """Records x // y and x % y."""
    return _divmod(x, y, any_quotient=True)
