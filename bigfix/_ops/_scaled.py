"""Records the primitives on values that stand for an integer times a power of two.

The primitives know only integers and shifts. These functions work out the shifts from each value's exponent.
A format here may have a whole part or a fraction of any size, even a negative one.
"""

from bigfix._ir._operations import LONGEST_FACTOR_BITS
from bigfix._numbers._format import narrowest_format
from bigfix._numbers._types import BOOL, INT64, Format, Kind
from bigfix._tracing._trace import Traced


def width(a: Traced) -> int:
    """Returns the bits in the integer of `a`."""
    return 32 * a.value.words if a.value.kind is Kind.NUMBER else 64


def whole_bits(a: Traced) -> int:
    """Returns the bits of `a` above the binary point, with the sign."""
    return width(a) + a.exponent


def scaled(a: Traced, exponent: int) -> Traced:
    """Returns a * 2**exponent at no cost, since only the meaning of the integer changes."""
    return Traced(a.trace, a.value, a.type, a.exponent + exponent)


def sum_in(a: Traced, b: Traced, fmt: Format, subtract: bool = False, wraps: bool = False) -> Traced:
    """Records a + b or a - b, where each is first floored to `fmt`. One that wraps drops high bits."""
    shifts = {"a_shift": a.exponent + fmt.frac_bits, "b_shift": b.exponent + fmt.frac_bits}
    return a.trace.record("add", fmt, (a, b), **shifts, subtract=subtract, wraps=wraps)


def resized(a: Traced, fmt: Format, nearest: bool = False, wraps: bool = False) -> Traced:
    """Returns `a` in another format, floored or rounded to nearest."""
    trace, bits, shift = a.trace, 32 * a.value.words, a.exponent + fmt.frac_bits
    if shift == 0 and a.value.kind is Kind.NUMBER and bits == fmt.bits:
        return Traced(trace, a.value, fmt)
    shift = max(-bits, min(shift, fmt.bits))  # further shifts change nothing
    step = (
        trace.record("rounds_up", INT64, (a,), shift=-shift) if nearest and shift < 0 else trace.constant(0)
    )
    return trace.record("add", fmt, (a, step), a_shift=shift, b_shift=0, subtract=False, wraps=wraps)


def product_in(a: Traced, b: Traced, fmt: Format, wraps: bool = False) -> Traced:
    """Records a * b, rounded once to `fmt`. One that wraps does not compute the high bits."""
    if a.exponent + b.exponent > -fmt.frac_bits:  # the padding of `fmt` is finer than the product
        a = resized(a, fmt)
    a, b = sorted((a, b), key=lambda factor: (-factor.value.words, factor.value.id))
    if width(b) > LONGEST_FACTOR_BITS:
        return resized(_product_by_halves(a, b), fmt, nearest=True, wraps=wraps)
    shift = -a.exponent - b.exponent - fmt.frac_bits
    return a.trace.record("multiply", fmt, (a, b), shift=shift, wraps=wraps, rare=a.trace.builder.is_rare)


def _product_by_halves(a: Traced, b: Traced) -> Traced:
    """Records a * b exactly as two products, for a `b` that is too long to be one factor."""
    cut, whole = b.exponent + width(b) // 2, whole_bits(a) + whole_bits(b)
    high = resized(b, narrowest_format(whole_bits(b), -cut))
    low = sum_in(b, high, narrowest_format(cut + 1, -b.exponent), subtract=True)
    parts = product_within(a, high, whole), product_within(a, low, whole_bits(a) + cut + 1)
    return sum_in(*parts, narrowest_format(whole, -a.exponent - b.exponent))


def product_within(a: Traced, b: Traced, whole: int, frac_bits: int | None = None) -> Traced:
    """Records a * b, known to fit `whole` bits with its sign, and rounds it to at most `frac_bits`."""
    exact = -a.exponent - b.exponent
    return product_in(a, b, narrowest_format(whole, exact if frac_bits is None else min(exact, frac_bits)))


def less_product(c: Traced, a: Traced, b: Traced, whole: int, frac_bits: int) -> Traced:
    """Records c - a * b, known to fit `whole` bits, so that the high bits of neither side are needed.

    `c` is floored to `frac_bits`, and the product is rounded to them.
    """
    fmt = narrowest_format(whole, frac_bits)
    low_part = narrowest_format(fmt.int_bits, min(-a.exponent - b.exponent, frac_bits))
    return sum_in(c, product_in(a, b, low_part, wraps=True), fmt, subtract=True, wraps=True)


def multiple(a: Traced, factor: Traced) -> Traced:
    """Records `a` times an int64, with the width and the exponent of `a`."""
    return Traced(
        a.trace, a.trace.record("scale", narrowest_format(width(a), 0), (a, factor)).value, a.type, a.exponent
    )


def long_division(a: Traced, b: Traced, count: Traced, fmt: Format) -> list[Traced]:
    """Records the division of cl/long_division.cl, and returns its quotient in `fmt` and its remainder."""
    return a.trace.record_all("divide", (fmt, narrowest_format(width(b), 0)), (a, b, count))


def either(by_words: Traced, by_products: Traced, words: int) -> Traced:
    """Records a choice between two ways to one value, which the engine makes.

    The first way is a long division whose divisor has `words` words.
    """
    return by_words.trace.record("either", by_products.type, (by_words, by_products), words=words)


def compare(a: Traced, b: Traced, equal: bool = False) -> Traced:
    """Records a < b, or a == b."""
    finest = min(a.exponent, b.exponent)
    return a.trace.record(
        "compare", BOOL, (a, b), a_shift=a.exponent - finest, b_shift=b.exponent - finest, equal=equal
    )


def length(a: Traced) -> Traced:
    """Records the signed bit length of the integer of `a`, which is 0 for zero.

    The magnitude of any other integer lies in [2**(length - 2), 2**(length - 1)].
    """
    return a.trace.record("length" if a.value.kind is Kind.NUMBER else "int_length", INT64, (a,))


def shifted(a: Traced, count: Traced, fmt: Format) -> Traced:
    """Records a * 2**count, floored to `fmt`. High bits that do not fit are lost without a mark."""
    return a.trace.record("shift", fmt, (a, count + (a.exponent + fmt.frac_bits)))


def low_bits(a: Traced) -> Traced:
    """Records the low 64 bits of the integer of `a`, as an int64."""
    return a.trace.record("low_bits", INT64, (a,))


def bitwise(kind: int, a: Traced, b: Traced) -> Traced:
    """Records a & b, a | b or a ^ b, for the kinds 0, 1 and 2. Both operands have the exponent 0."""
    return a.trace.record("bitwise", narrowest_format(max(width(a), width(b)), 0), (a, b), kind=kind)


def unmarked(value: Traced) -> Traced:
    """Records a bool that is true where the value has no mark."""
    return value.trace.record("unmarked", BOOL, (value,))


def marked(value: Traced, condition: Traced, mark: int) -> Traced:
    """Adds a mark where the condition holds. In a program for a device, the value is an int64 or a bool."""
    return value.trace.record("mark", value.type, (value, condition), mark=mark)
