"""Records each complex operation as the sequence of real ones that docs/reference/api.md lists for it.

An operand here is a TracedComplex or a real term. The operators on terms leave two host values to Python.
"""

from collections.abc import Callable, Iterator

from bigfix._numbers._operands import Reach
from bigfix._numbers._types import Dtype, Format
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced, TracedComplex

from . import _arithmetic, _sqrt
from ._arithmetic import cast, convert, operand, type_of
from ._exact import Exact, exact_product, exact_sum

RealOrComplex = Term | TracedComplex


def _paired(real: Term, imag: Term) -> TracedComplex:
    """Returns a complex value of two parts, brought to one format."""
    fmt = type_of(real, imag)
    return TracedComplex._from_parts(*((convert(real, fmt), convert(imag, fmt)) if fmt else (real, imag)))


def parts_of(z: RealOrComplex) -> tuple[Term, Term]:
    """Returns the real and the imaginary part of any operand."""
    return z._parts if isinstance(z, TracedComplex) else (z, Hosted.fixed(z.trace, 0))


def _aligned(z: RealOrComplex, w: RealOrComplex) -> Iterator[tuple[Term, Term]]:
    """Yields the two real parts, and then the two imaginary ones.

    No pair is two host values, since Python might round their sum.
    """
    for x, y in zip(parts_of(z), parts_of(w), strict=True):
        if isinstance(x, Hosted) and isinstance(y, Hosted):
            zero = x.trace.constant(0)
            zero = convert(zero, fmt) if (fmt := type_of(*parts_of(z), *parts_of(w))) else zero
            x, y = (
                (x if isinstance(z, TracedComplex) else zero),
                (y if isinstance(w, TracedComplex) else zero),
            )
        yield x, y


def common_type(*operands: RealOrComplex) -> Dtype:
    if not (dtype := type_of(*(part for z in operands for part in parts_of(z)))):
        raise TypeError("these values have no precision; make one with bigfix.complex_array(value, bits=...)")
    return dtype


def common_format(*operands: RealOrComplex) -> Format:
    return common_type(*operands).as_number


def complex(real: RealOrComplex, imag: RealOrComplex) -> TracedComplex:
    if isinstance(real, TracedComplex) or isinstance(imag, TracedComplex):
        raise TypeError("the parts of a Complex must be real")
    common_type(real, imag)
    return _paired(real, imag)


def _partwise(function: Callable[..., Term]) -> Callable[..., TracedComplex]:
    return lambda *operands: _paired(*map(function, *map(parts_of, operands)))


negative, positive = _partwise(lambda x: -x), _partwise(lambda x: x)


def add(z: RealOrComplex, w: RealOrComplex) -> TracedComplex:
    return _paired(*(x + y for x, y in _aligned(z, w)))


def subtract(z: RealOrComplex, w: RealOrComplex) -> TracedComplex:
    return _paired(*(x - y for x, y in _aligned(z, w)))


def left_shift(z: RealOrComplex, count: RealOrComplex) -> TracedComplex:
    return _partwise(lambda x: _arithmetic.small(x) << _real(count))(z)


def right_shift(z: RealOrComplex, count: RealOrComplex) -> TracedComplex:
    return _partwise(lambda x: _arithmetic.small(x) >> _real(count))(z)


def where(condition: RealOrComplex, z: RealOrComplex, w: RealOrComplex) -> TracedComplex:
    fmt = common_type(z, w)
    return _partwise(lambda x, y: _arithmetic.where(_real(condition), convert(x, fmt), convert(y, fmt)))(z, w)


def _real(term: RealOrComplex) -> Term:
    if isinstance(term, TracedComplex):
        raise TypeError("a count or a condition cannot be complex")
    return term


def conjugate(z: TracedComplex) -> TracedComplex:
    return _paired(z.real, -z.imag)


def multiply(z: RealOrComplex, w: RealOrComplex) -> TracedComplex:
    if not isinstance(z, TracedComplex) or not isinstance(w, TracedComplex):
        pair, factor = (z, w) if isinstance(z, TracedComplex) else (w, z)
        return _paired(*(part * _real(factor) for part in parts_of(pair)))
    # In a square the two mixed products are one operation, and the others are true squares.
    return _paired(z.real * w.real - z.imag * w.imag, z.real * w.imag + z.imag * w.real)


def square(z: TracedComplex) -> TracedComplex:
    return multiply(z, z)


def abs2(z: TracedComplex) -> Term:
    a, b = parts_of(z)
    return a * a + b * b


def equal(z: RealOrComplex, w: RealOrComplex) -> Term:
    same: list[Term] = [x == y for x, y in _aligned(z, w)]
    return same[0] & same[1]


def not_equal(z: RealOrComplex, w: RealOrComplex) -> Traced:
    return _arithmetic.invert(equal(z, w))


def _sum_of_products(a: Traced, b: Traced, c: Traced, d: Traced, subtract: bool = False) -> Traced:
    """Records a * b + c * d exactly, or the difference."""
    return exact_sum(exact_product(a, b), exact_product(c, d), subtract)


def multiply_exactly(z: RealOrComplex, w: RealOrComplex) -> Traced | TracedComplex:
    """Records the exact product of real or complex array elements. It may exceed the public widths."""
    if not isinstance(z, TracedComplex):
        fmt = common_format(z, w)
        factor = operand(z, fmt)
        if not isinstance(w, TracedComplex):
            return exact_product(operand(w, fmt), factor)
        return TracedComplex._from_parts(*(exact_product(part, factor) for part in w._parts))
    if not isinstance(w, TracedComplex):
        return multiply_exactly(w, z)
    (a, b), (c, d) = z._parts, w._parts
    return TracedComplex._from_parts(
        _sum_of_products(a, c, b, d, subtract=True), _sum_of_products(a, d, b, c)
    )


def divide(z: RealOrComplex, w: RealOrComplex) -> TracedComplex:
    """Records the exact quotient with each part rounded once."""
    if not isinstance(w, TracedComplex):
        return _paired(z.real / w, z.imag / w)
    fmt = common_format(z, w).of_fractions("a quotient")
    a, b, c, d = (Exact.of(part, fmt, Reach.ALL) for part in (*parts_of(z), *w._parts))
    norm = c * c + d * d
    return _paired((a * c + b * d).over(norm, fmt), (b * c - a * d).over(norm, fmt))


def absolute(z: TracedComplex) -> Traced:
    """Records the exact magnitude, rounded once."""
    fmt = common_format(z).of_fractions("a magnitude")
    a, b = (cast(part, fmt) for part in z._parts)
    return _sqrt.root(_sum_of_products(a, a, b, b), fmt)
