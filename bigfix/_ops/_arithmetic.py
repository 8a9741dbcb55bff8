"""Records the real operations that take only a few primitives: sums, products, comparisons, bits and shifts.

An operand is a term: a value of the program, or a host value that has no format yet. The functions at the top
hold the rules by which terms of different types meet.
"""

from bigfix._numbers import _convert, _values
from bigfix._numbers._format import integer_format, narrowest_format, with_headroom
from bigfix._numbers._marks import Mark
from bigfix._numbers._operands import Reach, Reading, are_whole
from bigfix._numbers._sizes import GROUP_BITS, within_limit
from bigfix._numbers._types import BOOL, INT64, NEEDS_A_FRACTION, Bool, Dtype, Float, Format, Int64, promote
from bigfix._numbers._values import HostValue
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from ._float_conversion import to_fixed, to_float
from ._scaled import (
    bitwise,
    compare,
    length,
    marked,
    multiple,
    product_in,
    resized,
    scaled,
    sum_in,
    whole_bits,
    width,
)


def format_of(*terms: Term) -> Format | None:
    """Returns the format that the terms promote to, or None if none has a precision of its own."""
    formats = [term.type.as_number for term in terms if isinstance(term, Traced) and term.type.has_precision]
    return promote(*formats) if formats else None


def type_of(*terms: Term) -> Dtype | None:
    """Returns the format or the float that the terms promote to, or None if none has a precision."""
    types = [term.type for term in terms if isinstance(term, Traced) and term.type.has_precision]
    return promote(*types) if types else None


def small(term: Term) -> Traced:
    """Returns a traced term as it is, and a host value as a bool or an int64."""
    return term.as_small() if isinstance(term, Hosted) else term


def as_int64(term: Term, what: str = "the operand") -> Traced:
    value = small(term)
    if value.type.has_precision:
        kind = "float" if value.type.floating else "fixed-point number"
        raise TypeError(f"{what} must be an integer, not a {kind}")
    return value.trace.record("int_from_bool", INT64, (value,)) if value.type is BOOL else value


def as_bool(term: Term, what: str) -> Traced:
    value = small(term)
    if value.type is not BOOL:
        raise TypeError(f"{what} must be boolean, such as `a < b`, not ({value.type})")
    return value


def operand(term: Term, fmt: Format, reach: Reach = Reach.NEAR) -> Traced:
    """Returns a term as a value of any width, to work with numbers of `fmt`.

    A host value is rounded to the ulp of `fmt`.
    """
    if isinstance(term, Traced) and term.type.has_precision:
        return to_fixed(term, fmt) if term.type.floating else term
    if isinstance(term, Traced) or term.sort.small:
        return as_int64(term)
    if bits := term.sort.int_bits:
        # Any wider integer overflows a sum, and a product with anything but zero, just as the clamped one.
        bits = min(bits, fmt.bits + GROUP_BITS) if reach is Reach.NEAR else bits
        return term.as_number(integer_format(bits), _convert.bounded)
    reading = Reading(fmt, reach)
    return term.as_number(term.assume(reading.rounded_format), reading.rounded)


def _require_held(term: Term, fmt: Format) -> None:
    """Raises TypeError for a host value with a fraction, if `fmt` holds only integers."""
    if not fmt.holds_only_integers or not isinstance(term, Hosted):
        return
    if not (term.sort.int_bits or term.assume(are_whole)):
        raise TypeError(f"this {type(term.sample).__name__} has a fraction; {NEEDS_A_FRACTION}")


def cast(term: Term, fmt: Format) -> Traced:
    """Returns the nearest number of the format `fmt`, which is marked if it does not fit."""
    _require_held(term, fmt)
    return resized(operand(term, fmt), fmt, nearest=True)


def convert(term: Term, dtype: Dtype) -> Traced:
    """Returns a term in any element type. Each type has its case here."""
    match dtype:
        case Format():
            return cast(term, dtype)
        case Float():
            return to_float(term, dtype)
        case Int64():
            return as_int64(term, "the value")
        case Bool():
            return as_bool(term, "the value")
    raise NotImplementedError(f"there is no conversion to {dtype}")


def _integers(name: str, dtype: Dtype, *terms: Term) -> Traced:
    return terms[0].trace.record(name, dtype, tuple(map(as_int64, terms)))


def _add(x: Term, y: Term, subtract: bool) -> Traced:
    if (fmt := format_of(x, y)) is None:
        return _integers("int_subtract" if subtract else "int_add", INT64, x, y)
    return sum_in(operand(x, fmt), operand(y, fmt), fmt, subtract)


def add(x: Term, y: Term) -> Traced:
    """Records x + y."""
    return _add(x, y, subtract=False)


def subtract(x: Term, y: Term) -> Traced:
    """Records x - y."""
    return _add(x, y, subtract=True)


def literal_exponent(term: Term) -> int | None:
    """Returns k if the term is the integer 2**k and is known when it is traced, and otherwise None."""
    if isinstance(term, Hosted) and term.literal and term.sort.small is INT64:
        return n.bit_length() - 1 if (n := int(term.sample)) > 0 and n.bit_count() == 1 else None
    return None


def multiply(x: Term, y: Term) -> Traced:
    """Records x * y, rounded to nearest with ties to even."""
    if (fmt := format_of(x, y)) is None:
        return _integers("int_multiply", INT64, x, y)
    for number, factor in ((x, y), (y, x)):
        if (exponent := literal_exponent(factor)) is not None:
            return resized(scaled(operand(number, fmt), exponent), fmt)
    a, b = operand(x, fmt), operand(y, fmt)
    for number, factor in ((a, b), (b, a)):
        if factor.type is INT64:
            return multiple(number, factor)
    return product_in(a, b, fmt)


def square(x: Term) -> Traced:
    """Records x * x, for which the engines need about half the work of a general product."""
    return multiply(x, x)


def multiply_wide(x: Term, y: Term) -> Traced:
    """Records the exact product. The widths of the whole parts add, and so do those of the fractions."""
    formats = [format_of(term) for term in (x, y)]
    if formats[0] is None or formats[1] is None:
        raise TypeError("multiply_wide takes two fixed-point arrays; bigfix.from_ints makes one of integers")
    bits = formats[0].bits + formats[1].bits
    fmt = Format(within_limit(bits, f"a product of {bits:,} bits"), formats[0].int_bits + formats[1].int_bits)
    return product_in(operand(x, fmt), operand(y, fmt), fmt)


def positive(x: Term) -> Traced:
    return small(x)


def negative(x: Term) -> Traced:
    """Records -x."""
    if small(x).type is BOOL:
        raise TypeError("`-` does not negate a boolean; write `~`")
    return subtract(x.trace.constant(0), x)


def absolute(x: Term) -> Traced:
    """Records |x|."""
    return small(x) if small(x).type is BOOL else where(less(x, x.trace.constant(0)), negative(x), x)


def _compared(term: Term, fmt: Format, upward: bool) -> Traced:
    """Returns an operand of a comparison.

    A host value becomes its neighbour below or above in a format with more whole bits than `fmt`, so it
    compares as its exact value would, even if it is out of range.
    """
    if isinstance(term, Traced) or term.sort.int_bits:
        return operand(term, fmt)
    return term.as_number(with_headroom(fmt), _convert.bounded, upward)


def _compare(x: Term, y: Term, equal: bool) -> Traced:
    if all((t.sort.small if isinstance(t, Hosted) else not t.type.has_precision) for t in (x, y)):
        return _integers("int_equal" if equal else "int_less", BOOL, x, y)
    fmt = format_of(x) or format_of(y) or integer_format(64)
    return compare(_compared(x, fmt, upward=False), _compared(y, fmt, upward=True), equal)


def less(x: Term, y: Term) -> Traced:
    return _compare(x, y, equal=False)


def less_equal(x: Term, y: Term) -> Traced:
    return invert(less(y, x))


def equal(x: Term, y: Term) -> Traced:
    if any(isinstance(term, Hosted) and not term.sort.int_bits for term in (x, y)):
        return bitwise_and(less_equal(x, y), less_equal(y, x))  # it may lie between two numbers
    return _compare(x, y, equal=True)


def not_equal(x: Term, y: Term) -> Traced:
    return invert(equal(x, y))


def require_integers(what: str, *terms: object) -> None:
    for term in terms:
        if isinstance(term, Hosted) and not term.sort.int_bits:
            raise TypeError(f"{what} takes integers, not this {type(term.sample).__name__}")
        if not isinstance(term, Traced | Hosted):
            raise TypeError(f"{what} takes integers, not complex numbers")
        if isinstance(term, Traced) and not term.type.holds_only_integers:
            raise TypeError(
                f"{what} takes integers, but this array has a fraction ({term.type}); "
                "make one without, by bigfix.from_ints or .astype(bits=n, int_bits=n)"
            )


def _bitwise(name: str, kind: int | None, *terms: Term) -> Traced:
    """Records a bitwise operation: `name` for bools and int64s, and `kind` for numbers, where None is `~`."""
    trace = terms[0].trace
    require_integers("each of & | ^ ~", *terms)
    if fmt := format_of(*terms):
        numbers = [operand(term, fmt, Reach.LARGE) for term in terms]
        if kind is None:
            return sum_in(trace.constant(-1), numbers[0], fmt, subtract=True)
        return resized(bitwise(kind, *(resized(a, integer_format(whole_bits(a))) for a in numbers)), fmt)
    values = tuple(map(small, terms))
    if all(value.type is BOOL for value in values):
        return trace.record(name, BOOL, values)
    return trace.record(name, INT64, tuple(map(as_int64, values)))


AND, OR, XOR = range(3)


def bitwise_and(x: Term, y: Term) -> Traced:
    return _bitwise("int_and", AND, x, y)


def bitwise_or(x: Term, y: Term) -> Traced:
    return _bitwise("int_or", OR, x, y)


def bitwise_xor(x: Term, y: Term) -> Traced:
    return _bitwise("int_xor", XOR, x, y)


def invert(x: Term) -> Traced:
    return _bitwise("int_not", None, x)


def where(condition: Term, x: Term, y: Term) -> Traced:
    """Records x where the condition holds, and y elsewhere. The marks of the side not chosen are dropped."""
    dtype = type_of(x, y) or (BOOL if small(x).type is small(y).type is BOOL else INT64)
    operands = as_bool(condition, "the condition"), convert(x, dtype), convert(y, dtype)
    return condition.trace.record("select", dtype, operands)


def masked(a: Traced, condition: Traced) -> Traced:
    """Records `a` where the condition holds, and zero elsewhere."""
    zero = a.trace.constant(0)
    if a.value.kind is not zero.value.kind:
        zero = resized(zero, narrowest_format(width(a), 0))
    return scaled(a.trace.record("select", zero.type, (condition, a, zero)), a.exponent)


def _extreme(second_wins: Traced, x: Term, y: Term) -> Traced:
    """Chooses between x and y. An infinite host value is out of range, so it marks only where it wins."""
    fmt = format_of(x, y)

    def side(term: Term) -> Term:
        if fmt is None or isinstance(term, Traced) or term.sort.int_bits:
            return term
        _require_held(term, fmt)
        return resized(term.as_number(with_headroom(fmt), _convert.saturated), fmt)

    return where(second_wins, side(y), side(x))


def minimum(x: Term, y: Term) -> Traced:
    """Records the lesser of x and y."""
    return _extreme(less(y, x), x, y)


def maximum(x: Term, y: Term) -> Traced:
    """Records the greater of x and y."""
    return _extreme(less(x, y), x, y)


def clip(x: Term, low: Term, high: Term) -> Traced:
    """Records minimum(maximum(x, low), high)."""
    return minimum(maximum(x, low), high)


def conjugate(x: Term) -> Traced:
    """Returns a real term as it is, since it is its own conjugate."""
    return small(x)


def abs2(x: Term) -> Traced:
    """Records the squared magnitude of a real term."""
    return multiply(x, x)


def sign(x: Term) -> Traced:
    """Records -1, 0 or 1, in the format of x."""
    zero = x.trace.constant(0)
    return convert(subtract(less(zero, x), less(x, zero)), format_of(x) or INT64)


def _checked_count(count: HostValue) -> HostValue:
    """Refuses negative shift counts, and cuts huge ones to fit an int64, since they all act alike."""
    counts = _values.objects(count)
    if any(int(n) < 0 for n in counts.flat):
        raise ValueError("negative shift count")
    return _values.shaped((min(int(n), 2**62) for n in counts.flat), counts.shape)[()]


def _host_count(count: Hosted) -> Hosted:
    if not count.sort.int_bits:
        raise TypeError(f"a shift count must be an integer, not {type(count.sample).__name__}")
    return count.mapped(_checked_count)


def shift_count(count: Term) -> Traced:
    """Returns a shift count as an int64, which is marked where it is negative."""
    steps = as_int64(_host_count(count) if isinstance(count, Hosted) else count, "a shift count")
    return marked(steps, less(steps, count.trace.constant(0)), Mark.DOMAIN)


def _shift(x: Term, count: Term, left: bool) -> Traced:
    trace, fmt = x.trace, format_of(x)
    if fmt and isinstance(count, Hosted) and count.literal:
        known = _host_count(count).sample
        return resized(scaled(cast(x, fmt), known if left else -known), fmt)
    steps = shift_count(count)
    if fmt is None:
        return _integers("int_shift_left" if left else "int_shift_right", INT64, x, steps)
    a = cast(x, fmt)
    if left:
        steps = marked(steps, (length(a) > 0) & (fmt.bits - length(a) < steps), Mark.OVERFLOW)
    return trace.record("shift", fmt, (a, steps if left else negative(steps)))


def left_shift(x: Term, count: Term) -> Traced:
    return _shift(x, count, left=True)


def right_shift(x: Term, count: Term) -> Traced:
    return _shift(x, count, left=False)
