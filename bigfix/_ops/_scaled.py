"""The primitives, on values that stand for an integer times a power of two. Formats here are of any shape."""

from bigfix._ir._program import Kind
from bigfix._numbers._format import BOOL, GROUP_BITS, INT64, MAX_BITS, Format, Mark, round_up
from bigfix._tracing._trace import Traced


def room(whole: int, frac_bits: int) -> Format:
    """The narrowest format with this fraction that holds [-2**(whole - 1), 2**(whole - 1)).

    Either size may be negative.
    """
    bits = round_up(max(whole + frac_bits, 1), GROUP_BITS)
    return Format(bits, bits - frac_bits)


def width(a: Traced) -> int:
    return 32 * a.value.words if a.value.kind is Kind.NUMBER else 64


def whole_bits(a: Traced) -> int:
    return width(a) + a.exponent


def scaled(a: Traced, exponent: int) -> Traced:
    """a * 2**exponent, at no cost: only the meaning of the integer changes."""
    return Traced(a.trace, a.value, a.type, a.exponent + exponent)


def total(a: Traced, b: Traced, fmt: Format, subtract: bool = False) -> Traced:
    """a + b or a - b, where each is first floored to `fmt`."""
    shifts = a.exponent + fmt.frac_bits, b.exponent + fmt.frac_bits
    return a.trace.record("add", fmt, (a, b), *shifts, subtract)


def resized(a: Traced, fmt: Format, nearest: bool = False) -> Traced:
    """`a` in another format, floored or rounded to nearest."""
    trace, bits, shift = a.trace, 32 * a.value.words, a.exponent + fmt.frac_bits
    if shift == 0 and a.value.kind is Kind.NUMBER and bits == fmt.bits:
        return Traced(trace, a.value, fmt)
    shift = max(-bits, min(shift, fmt.bits))  # further shifts change nothing
    step = trace.record("rounds_up", INT64, (a,), -shift) if nearest and shift < 0 else trace.constant(0)
    return trace.record("add", fmt, (a, step), shift, 0, False)


def product(a: Traced, b: Traced, fmt: Format) -> Traced:
    """a * b, rounded once to `fmt`."""
    if a.exponent + b.exponent > -fmt.frac_bits:  # the padding of `fmt` is finer than the product
        a = resized(a, fmt)
    a, b = sorted((a, b), key=lambda factor: (-factor.value.words, factor.value.id))
    if width(b) > MAX_BITS:
        raise ValueError(f"this needs a product of two numbers that are over the limit of {MAX_BITS:,} bits")
    return a.trace.record("multiply", fmt, (a, b), -a.exponent - b.exponent - fmt.frac_bits)


def times(a: Traced, b: Traced, whole: int, frac_bits: int | None = None) -> Traced:
    """a * b, rounded to `frac_bits` if it has more."""
    exact = -a.exponent - b.exponent
    return product(a, b, room(whole, exact if frac_bits is None else min(exact, frac_bits)))


def compare(a: Traced, b: Traced, equal: bool = False) -> Traced:
    """a < b, or a == b."""
    finest = min(a.exponent, b.exponent)
    return a.trace.record("compare", BOOL, (a, b), a.exponent - finest, b.exponent - finest, equal)


def length(a: Traced) -> Traced:
    """The bits in the integer of `a`, with the sign; 0 for zero.

    The magnitude of any other integer lies in [2**(length - 2), 2**(length - 1)].
    """
    return a.trace.record("length" if a.value.kind is Kind.NUMBER else "int_length", INT64, (a,))


def shifted(a: Traced, count: Traced, fmt: Format) -> Traced:
    """a * 2**count, floored to `fmt`. High bits that do not fit are lost without a mark."""
    return a.trace.record("shift", fmt, (a, count + (a.exponent + fmt.frac_bits)))


def marked(value: Traced, condition: Traced, mark: Mark) -> Traced:
    """An int64 or a bool, with a mark where the condition holds."""
    return value.trace.record("mark", value.type, (value, condition), mark)
