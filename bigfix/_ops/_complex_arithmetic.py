"""The operations that take complex values, each as a fixed sequence of real ones. docs/reference/api.md lists them.

An operand here is a TracedComplex or a real term. The operators on terms leave two host values to Python.
"""

from collections.abc import Callable, Iterator
from typing import Any

from bigfix._numbers._operands import Reach, with_fraction
from bigfix._numbers._types import Format, promote
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._operand import pair_of
from bigfix._tracing._trace import Traced, TracedComplex

from . import _arithmetic, _sqrt
from ._arithmetic import cast, format_of, operand
from ._exact import Exact, exact_product, exact_sum


def _paired(real: Any, imag: Any) -> TracedComplex:
    fmt = format_of(real, imag)
    return TracedComplex._from_parts(*((cast(real, fmt), cast(imag, fmt)) if fmt else (real, imag)))


def parts_of(z: Any) -> tuple[Any, Any]:
    return z._parts if isinstance(z, TracedComplex) else (z, Hosted.fixed(z.trace, 0))


def _aligned(z: Any, w: Any) -> Iterator[tuple[Any, Any]]:
    """The real parts, and the imaginary ones. No pair is two host values, since Python might round those."""
    for x, y in zip(parts_of(z), parts_of(w), strict=True):
        if isinstance(x, Hosted) and isinstance(y, Hosted):
            zero = x.trace.constant(0)
            zero = cast(zero, fmt) if (fmt := format_of(*parts_of(z), *parts_of(w))) else zero
            x, y = (
                (x if isinstance(z, TracedComplex) else zero),
                (y if isinstance(w, TracedComplex) else zero),
            )
        yield x, y


def common_format(*operands: Any) -> Format:
    formats = [fmt for z in operands if (fmt := format_of(*parts_of(z)))]
    if not formats:
        raise TypeError("these values have no precision; make one with bigfix.complex_array(value, bits=...)")
    return promote(*formats)


def complex(real: Any, imag: Any) -> TracedComplex:
    if isinstance(real, TracedComplex) or isinstance(imag, TracedComplex):
        raise TypeError("the parts of a Complex must be real")
    common_format(real, imag)
    return _paired(real, imag)


def _partwise(function: Callable[..., Any]) -> Callable[..., TracedComplex]:
    return lambda *operands: _paired(*map(function, *map(parts_of, operands)))


negative, positive = _partwise(lambda x: -x), _partwise(lambda x: x)


def add(z: Any, w: Any) -> TracedComplex:
    return _paired(*(x + y for x, y in _aligned(z, w)))


def subtract(z: Any, w: Any) -> TracedComplex:
    return _paired(*(x - y for x, y in _aligned(z, w)))


def left_shift(z: Any, count: Any) -> TracedComplex:
    return _partwise(lambda x: _arithmetic.left_shift(x, _real(count)))(z)


def right_shift(z: Any, count: Any) -> TracedComplex:
    return _partwise(lambda x: _arithmetic.right_shift(x, _real(count)))(z)


def where(condition: Any, z: Any, w: Any) -> TracedComplex:
    fmt = common_format(z, w)
    return _partwise(lambda x, y: _arithmetic.where(_real(condition), cast(x, fmt), cast(y, fmt)))(z, w)


def _real(term: Any) -> Any:
    if isinstance(term, TracedComplex):
        raise TypeError("a count or a condition cannot be complex")
    return term


def conjugate(z: TracedComplex) -> TracedComplex:
    return _paired(z.real, -z.imag)


def multiply(z: Any, w: Any) -> TracedComplex:
    if not isinstance(z, TracedComplex) or not isinstance(w, TracedComplex):
        pair, factor = (z, w) if isinstance(z, TracedComplex) else (w, z)
        return _paired(pair.real * factor, pair.imag * factor)
    # In a square the two mixed products are one operation, and the others are true squares.
    return _paired(z.real * w.real - z.imag * w.imag, z.real * w.imag + z.imag * w.real)


def square(z: TracedComplex) -> TracedComplex:
    return multiply(z, z)


def abs2(z: TracedComplex) -> Any:
    return z.real * z.real + z.imag * z.imag


def equal(z: Any, w: Any) -> Any:
    real, imag = (x == y for x, y in _aligned(z, w))
    return real & imag


def not_equal(z: Any, w: Any) -> Traced:
    return _arithmetic.invert(equal(z, w))


def _sum_of_products(a: Traced, b: Traced, c: Traced, d: Traced, subtract: bool = False) -> Traced:
    """a * b + c * d, or the difference, exactly."""
    return exact_sum(exact_product(a, b), exact_product(c, d), subtract)


def multiply_exactly(z: Any, w: Any) -> Any:
    """For arrays, real or complex. The result may be wider than a public format."""
    if isinstance(z, TracedComplex) and isinstance(w, TracedComplex):
        (a, b), (c, d) = z._parts, w._parts
        return pair_of(_sum_of_products(a, c, b, d, subtract=True), _sum_of_products(a, d, b, c))
    pair, factor = (z, w) if isinstance(z, TracedComplex) else (w, z)
    factor = operand(factor, common_format(z, w))
    if isinstance(pair, TracedComplex):
        return pair_of(*(exact_product(part, factor) for part in pair._parts))
    return exact_product(operand(pair, common_format(z, w)), factor)


def divide(z: Any, w: Any) -> TracedComplex:
    """Each part is that of the exact quotient, rounded once."""
    if not isinstance(w, TracedComplex):
        return _paired(z.real / w, z.imag / w)
    fmt = with_fraction("a quotient", common_format(z, w))
    a, b, c, d = (Exact.of(part, fmt, Reach.ALL) for part in (*parts_of(z), *w._parts))
    norm = c * c + d * d
    return _paired((a * c + b * d).over(norm, fmt), (b * c - a * d).over(norm, fmt))


def absolute(z: TracedComplex) -> Traced:
    """The exact magnitude, rounded once."""
    fmt = with_fraction("a magnitude", common_format(z))
    a, b = (cast(part, fmt) for part in z._parts)
    return _sqrt.root(_sum_of_products(a, a, b, b), fmt)
