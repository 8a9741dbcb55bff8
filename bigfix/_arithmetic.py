"""Each operation in terms of the primitives of _program.py, with the rules for formats and scalars."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _convert
from ._format import BOOL, GROUP_BITS, INT64, Dtype, Format, Mark, integer_format, promote, within_limit
from ._program import Kind
from ._trace import Hosted, Traced

Term = Traced | Hosted


def format_of(*terms: Term) -> Format | None:
    """The format of a result, if any of the terms is a fixed-point number."""
    formats = [term.type for term in terms if isinstance(term, Traced) and isinstance(term.type, Format)]
    return promote(formats[0], formats[-1]) if formats else None


def small(term: Term) -> Traced:
    return term.as_small() if isinstance(term, Hosted) else term


def as_int64(term: Term, what: str = "the operand") -> Traced:
    value = small(term)
    if isinstance(value.type, Format):
        raise TypeError(f"{what} must be an integer, not a fixed-point number")
    return value.trace.record("int_from_bool", INT64, (value,)) if value.type is BOOL else value


def as_bool(term: Term, what: str) -> Traced:
    value = small(term)
    if value.type is not BOOL:
        raise TypeError(f"{what} must be boolean, such as `a < b`, not ({value.type})")
    return value


def operand(term: Term, fmt: Format) -> Traced:
    """What `term` counts as beside a number of format `fmt`: an integer exactly, another scalar rounded."""
    if isinstance(term, Traced) and isinstance(term.type, Format):
        return term
    if isinstance(term, Traced) or term.sort.small:
        return as_int64(term)
    if term.sort.int_bits:
        # Any wider integer overflows a sum, and a product with anything but zero, just as the clamped one.
        return term.as_number(
            integer_format(min(term.sort.int_bits, fmt.bits + GROUP_BITS)), _convert.bounded
        )
    return term.as_number(fmt, _convert.rounded)


def _sum(fmt: Format, a: Traced, a_shift: int, b: Traced, b_shift: int, subtract: bool = False) -> Traced:
    return a.trace.record("add", fmt, (a, b), a_shift, b_shift, subtract)


def scale(a: Traced, shift: int, fmt: Format, nearest: bool) -> Traced:
    """The raw integer of `a` times 2**shift, as a raw integer of `fmt`."""
    trace, bits = a.trace, 32 * a.value.words
    if shift == 0 and a.value.kind is Kind.NUMBER and bits == fmt.bits:
        return Traced(trace, a.value, fmt)
    shift = max(-bits, min(shift, fmt.bits))  # further shifts change nothing
    step = trace.record("rounds_up", INT64, (a,), -shift) if nearest and shift < 0 else trace.constant(0)
    return _sum(fmt, a, shift, step, 0)


def cast(term: Term, fmt: Format) -> Traced:
    """The nearest number of format `fmt`."""
    a = operand(term, fmt)
    return scale(a, a.exponent + fmt.frac_bits, fmt, nearest=True)


def convert(term: Term, dtype: Dtype) -> Traced:
    if isinstance(dtype, Format):
        return cast(term, dtype)
    return as_int64(term, "the value") if dtype is INT64 else as_bool(term, "the value")


def _integers(name: str, dtype: Dtype, *terms: Term) -> Traced:
    return terms[0].trace.record(name, dtype, tuple(map(as_int64, terms)))


def _add(x: Term, y: Term, subtract: bool) -> Traced:
    if (fmt := format_of(x, y)) is None:
        return _integers("int_subtract" if subtract else "int_add", INT64, x, y)
    a, b = operand(x, fmt), operand(y, fmt)
    return _sum(fmt, a, a.exponent + fmt.frac_bits, b, b.exponent + fmt.frac_bits, subtract)


def add(x: Term, y: Term) -> Traced:
    """x + y."""
    return _add(x, y, subtract=False)


def subtract(x: Term, y: Term) -> Traced:
    """x - y."""
    return _add(x, y, subtract=True)


def product(a: Traced, b: Traced, fmt: Format) -> Traced:
    """a * b, rounded once to `fmt`."""
    if a.exponent + b.exponent > -fmt.frac_bits:  # the padding of `fmt` is finer than the product
        a = cast(a, fmt)
    a, b = sorted((a, b), key=lambda factor: (-factor.value.words, factor.value.id))
    return a.trace.record("multiply", fmt, (a, b), -a.exponent - b.exponent - fmt.frac_bits)


def multiply(x: Term, y: Term) -> Traced:
    """x * y, rounded to nearest with ties to even."""
    if (fmt := format_of(x, y)) is None:
        return _integers("int_multiply", INT64, x, y)
    return product(operand(x, fmt), operand(y, fmt), fmt)


def square(x: Term) -> Traced:
    """x * x, with about half the limb products of a general multiply."""
    return multiply(x, x)


def multiply_wide(x: Term, y: Term) -> Traced:
    """The exact product. The widths of the whole parts add, and so do those of the fractions."""
    formats = [format_of(term) for term in (x, y)]
    if formats[0] is None or formats[1] is None:
        raise TypeError("multiply_wide takes two fixed-point arrays; bigfix.from_ints makes one of integers")
    bits = formats[0].bits + formats[1].bits
    fmt = Format(within_limit(bits, f"a product of {bits:,} bits"), formats[0].int_bits + formats[1].int_bits)
    return product(operand(x, fmt), operand(y, fmt), fmt)


def positive(x: Term) -> Traced:
    return small(x)


def negative(x: Term) -> Traced:
    """-x."""
    if small(x).type is BOOL:
        raise TypeError("`-` does not negate a boolean; write `~`")
    return subtract(x.trace.constant(0), x)


def absolute(x: Term) -> Traced:
    """|x|."""
    return small(x) if small(x).type is BOOL else where(less(x, x.trace.constant(0)), negative(x), x)


def _compared(term: Term, fmt: Format, upward: bool) -> Traced:
    """For a scalar, its neighbour below or above in a format with room for any that is out of range."""
    if isinstance(term, Traced) or term.sort.int_bits:
        return operand(term, fmt)
    return term.as_number(Format(fmt.bits + GROUP_BITS, fmt.int_bits + GROUP_BITS), _convert.bounded, upward)


def _compare(x: Term, y: Term, equal: bool) -> Traced:
    if all((t.sort.small if isinstance(t, Hosted) else not isinstance(t.type, Format)) for t in (x, y)):
        return _integers("int_equal" if equal else "int_less", BOOL, x, y)
    fmt = format_of(x) or format_of(y) or integer_format(64)
    a, b = _compared(x, fmt, upward=False), _compared(y, fmt, upward=True)
    finest = min(a.exponent, b.exponent)
    return a.trace.record("compare", BOOL, (a, b), a.exponent - finest, b.exponent - finest, equal)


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


def _bitwise(name: str) -> Callable[..., Traced]:
    def operation(*terms: Term) -> Traced:
        values = tuple(map(small, terms))
        if all(value.type is BOOL for value in values):
            return terms[0].trace.record(name, BOOL, values)
        return terms[0].trace.record(name, INT64, tuple(as_int64(v, "an operand of & | ^ ~") for v in values))

    return operation


bitwise_and, bitwise_or, bitwise_xor, invert = map(_bitwise, ("int_and", "int_or", "int_xor", "int_not"))


def where(condition: Term, x: Term, y: Term) -> Traced:
    """x where the condition holds, and y elsewhere. The marks of the side not chosen are dropped."""
    dtype = format_of(x, y) or (BOOL if small(x).type is small(y).type is BOOL else INT64)
    operands = as_bool(condition, "the condition"), convert(x, dtype), convert(y, dtype)
    return condition.trace.record("select", dtype, operands)


def marked(value: Traced, condition: Traced, mark: Mark) -> Traced:
    """An int64 or a bool, with a mark where the condition holds."""
    return value.trace.record("mark", value.type, (value, condition), mark)


def _checked_count(count: Any) -> Any:
    """Counts past any width are all alike, so huge ones are cut to fit an int64."""
    if np.any(np.less(_convert.objects(count), 0)):
        raise ValueError("negative shift count")
    return np.minimum(_convert.objects(count), 2**62)


def _shift(x: Term, count: Term, left: bool) -> Traced:
    trace, fmt = x.trace, format_of(x)
    if isinstance(count, Hosted):
        if not count.sort.int_bits:
            raise TypeError(f"a shift count must be an integer, not {type(count.sample).__name__}")
        compute = count.compute
        count = Hosted(trace, lambda arguments: _checked_count(compute(arguments)), count.constant)
        if count.literal and fmt:
            return scale(cast(x, fmt), count.sample if left else -count.sample, fmt, nearest=False)
    zero, steps = trace.constant(0), as_int64(count, "a shift count")
    steps = marked(steps, less(steps, zero), Mark.DOMAIN)
    if fmt is None:
        return _integers("int_shift_left" if left else "int_shift_right", INT64, x, steps)
    a = cast(x, fmt)
    if left:
        length = trace.record("length", INT64, (a,))
        too_far = bitwise_and(less(zero, length), less(subtract(trace.constant(fmt.bits), length), steps))
        steps = marked(steps, too_far, Mark.OVERFLOW)
    return trace.record("shift", fmt, (a, steps if left else negative(steps)))


def left_shift(x: Term, count: Term) -> Traced:
    return _shift(x, count, left=True)


def right_shift(x: Term, count: Term) -> Traced:
    return _shift(x, count, left=False)
