"""What each operation of _operations.py computes, on gmpy2's integers. A bool is 0 or -1.

Where a kernel may give any value, these give some value too, and never raise.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeAlias

from gmpy2 import mpz, powmod, sign

from bigfix._numbers._binary import BIAS, HEADER_BITS, packed, packed_in_any_range
from bigfix._numbers._marks import Element
from bigfix._numbers._types import Float

Integer: TypeAlias = mpz  # or a Python int
ANY = mpz(12345)  # stands for a result that is not defined


class Direct(NamedTuple):
    """A function by which the host computes at once what takes a device many steps.

    `function(*settings, *operands)` takes raw integers, none of them marked. A result that does not fit gets
    its mark afterwards. It takes about as long as `products` products of its widest numbers.
    """

    function: Callable[..., Element]
    settings: tuple[Hashable, ...]
    products: float
    serial: bool = False  # a device leaves each element to one work-item, however wide it is


# Python expressions of the operands {0}, {1}, ... and of the parameters. {bits} is the width of the first
# result, {a_bits} and {b_bits} are those of the operands, and {operands} lists them all. A result is cut to
# its width afterwards. A Marked can be an operand of the first group, and absorbs the operation.
ABSORBING = {
    "copy": "{0}",
    "scale": "{0} * {1}",
    "low_bits": "{0}",
    "int_add": "{0} + {1}",
    "int_subtract": "{0} - {1}",
    "int_multiply": "{0} * {1}",
    "int_wrapping_add": "{0} + {1}",
    "int_wrapping_multiply": "{0} * {1}",
    "int_not": "~{0}",
    "int_from_bool": "{0} & 1",
}
EXPRESSIONS = ABSORBING | {
    "divide": "divide({0}, {1}, min({2}, {bits} + {b_bits}), {b_bits})",
    "shift": "shifted({0}, max(-{a_bits}, min({1}, {bits})))",
    "length": "length({0})",
    "bitwise": "({0} & {1}, {0} | {1}, {0} ^ {1})[{kind}]",
    "count_ones": "({0} & (1 << {a_bits}) - 1).bit_count()",
    "divsteps": "divsteps({batches}, {operands})",
    "power": "power({0}, {1}, {2}, {limb}, {limbs})",
    "unpack": "unpack({0}, {a_bits})",
    "aligned_sum": "aligned_sum({0}, {1}, {a_bits}, {subtract})",
    "pack": "pack({operands}, {bits}, {wraps})",
    "is_tie": "-({0} != 0 and ({0} & -{0}).bit_length() == length({0}) - 1 - {1})",
    "unmarked": "-1",
    "int_shift_left": "{0} << max(0, min({1}, 64))",
    "int_floor_divide": "{0} // ({1} or 1)",
    "int_shift_right": "{0} >> max(0, min({1}, 64))",
    "int_remainder": "{0} % ({1} or 1)",
    "int_length": "length({0})",
    "int_and": "{0} & {1}",
    "int_or": "{0} | {1}",
    "int_xor": "{0} ^ {1}",
    "int_less": "-({0} < {1})",
    "int_equal": "-({0} == {1})",
}


def shifted(x: Integer, count: Integer) -> Integer:
    return x << count if count >= 0 else x >> -count


def nearest(x: Integer, shift: int) -> Integer:
    """Rounds x / 2**shift to the nearest integer, with ties to even. The shift may be negative."""
    return (x + (mpz(1) << shift - 1) - 1 + (x >> shift & 1)) >> shift if shift > 0 else x << -shift


def length(x: Integer) -> Integer:
    return (~x if x < 0 else x).bit_length() + 1 if x else 0


def wrapped(x: Integer, bits: int) -> Integer:
    half = mpz(1) << bits - 1
    return (x + half & 2 * half - 1) - half


def divide(a: Integer, b: Integer, count: Integer, b_bits: int) -> tuple[Integer, Integer]:
    if length(b) != b_bits:
        return ANY, ANY
    quotient, remainder = divmod(shifted(a, max(count, -length(a))), abs(b))
    return ~quotient if b < 0 else quotient, remainder


def _sixty_divsteps(lead: Integer, f: int, g: int) -> tuple[Integer, list[tuple[int, int]]]:
    u, v, q, r = 1, 0, 0, 1
    for _ in range(60):
        if g & 1:
            if lead < 0:
                f, g, u, v, q, r, lead = g, -f, q, r, -u, -v, ~lead
            g, q, r = g + f, q + u, r + v
        g, u, v, lead = g >> 1, 2 * u, 2 * v, lead - 1
    return lead, [(u, v), (q, r)]


def divsteps(
    batches: int, lead: Integer, f: Integer, g: Integer, m: Integer, *more: Integer
) -> list[Integer]:
    cofactors = list(more[:2])
    for _ in range(batches):
        lead, rows = _sixty_divsteps(lead, int(f & 2**64 - 1), int(g & 2**64 - 1))
        f, g = (u * f + v * g >> 60 for u, v in rows)
        sums = [u * cofactors[0] + v * cofactors[1] for u, v in rows if cofactors]
        cofactors = [x + m * (wrapped(x * more[2], 64) >> 4) >> 60 for x in sums]
        if not g:
            break
    return [lead, f, g, *cofactors]


def unpack(a: Integer, bits: int) -> tuple[Integer, Integer]:
    header = a >> (frac_bits := bits - HEADER_BITS)
    whole = -2 if a < 0 else int(a > 0)
    return (~header if a < 0 else header) - BIAS, a + (whole - header << frac_bits)


def aligned_sum(a: Integer, b: Integer, bits: int, subtract: bool) -> tuple[Integer, Integer]:
    terms = unpack(a, bits), unpack(b, bits)
    top = max(exponent for exponent, _ in terms)
    gaps = [(mantissa << 60, min(top - exponent, 2 * bits)) for exponent, mantissa in terms]
    x, y = (value >> gap | (value >> gap << gap != value) for value, gap in gaps)
    return top, x - y if subtract else x + y


def pack(a: Integer, scale: Integer, precision: Integer, nudge: Integer, bits: int, wraps: bool) -> Element:
    fmt = Float(precision)
    assert 32 * fmt.words == bits
    up = (precision + 2) * bool(a and nudge)
    return (packed_in_any_range if wraps else packed)(fmt, (a << up) + (up and sign(nudge)), int(scale - up))


def power(a: Integer, b: Integer, c: Integer, limb: int, limbs: int) -> Integer:
    """Takes a in Montgomery form, and returns its plain power.

    A kernel may give b for a zero. This always does, so that the tests see whether callers allow for it.
    """
    capacity = limb * limbs - 2 * (limb != 32)
    if not b & 1 or c <= 0 or a >> capacity or b >> capacity:
        return ANY
    return powmod(a * powmod(2, -limb * limbs, b), c, b) or b
