"""Powers modulo an odd number by Montgomery's method, with one work-item or SIMD lane for each power.

cl/power/montgomery.cl does a whole power as one operation, and has four versions of the product. This file
chooses the version and its sizes for a device and a width, and puts the base into Montgomery form.
"""

from typing import NamedTuple

from bigfix._ir._program import power_cost
from bigfix._numbers._format import integer_format
from bigfix._numbers._sizes import GROUP_BITS, round_up
from bigfix._ops._scaled import length, long_division, resized, scaled, shifted, width
from bigfix._ops._steps import chosen, is_zero
from bigfix._runtime._hardware import Hardware
from bigfix._tracing._trace import Traced

from ._basics import WORD_BITS

# The longest moduli for cl/power/columns.cl, which keeps four such numbers in registers.
COLUMNS_BITS, COLUMNS_BITS_BESIDE_DOUBLES = 1024, 768
MOST_BITS = 16384  # a work-item's stack has to hold several for each lane
# The most limb products in one power, since a work-item cannot pause within it. Each takes under a second.
GPU_COST, NVIDIA_COST, CPU_COST = 1 << 25, 1 << 26, 1 << 31
WORD_BLOCKS = 12, 16  # the lengths of a block of 32-bit limbs
DOUBLE_LIMB = 52
BLOCKS = 8, 10, 12  # those for 52-bit limbs; the code for a longer block overflows the instruction cache
GPU_TABLE_BYTES, CPU_TABLE_BYTES = 40 << 10, 160 << 10  # for a work-item; a CPU's cache should hold it
WINDOWS = {GROUP_BITS: 3, 1200: 5}  # the longest window for exponents of up to so many bits
LONGEST_WINDOW = 6


class Method(NamedTuple):
    """The parameters of cl/power/montgomery.cl, which tells from them which product to use."""

    limb: int  # the bits in a limb
    limbs: int  # in a number
    block: int  # the limbs in a block
    window: int = LONGEST_WINDOW  # the most exponent bits that are taken at once


def in_whole_words(bits: int) -> Method:
    """Returns the method of cl/power/columns.cl: 32-bit limbs, all in registers."""
    return Method(WORD_BITS, bits // WORD_BITS, 1)


def in_blocks(bits: int) -> Method:
    """Returns the method of cl/power/blocks.cl: 32-bit limbs, in the blocks that cost least.

    Two blocks of b limbs take about as long to multiply as b (b + 2) limb products.
    """
    words = bits // WORD_BITS
    block = min(WORD_BLOCKS, key=lambda b: (-(-words // b)) ** 2 * b * (b + 2))
    return Method(WORD_BITS, round_up(words, block), block)


def in_doubles(bits: int, spare: int = 2) -> Method:
    """Returns the method of cl/power/doubles.cl: 52-bit limbs, with `spare` bits beyond the modulus."""
    needed = -(-(bits + spare) // DOUBLE_LIMB)
    methods = (Method(DOUBLE_LIMB, round_up(needed, b), b) for b in BLOCKS)
    # A block of b limbs takes about as long as b (b + 3) products.
    return min(methods, key=lambda m: (m.limbs // m.block) ** 2 * m.block * (m.block + 3))


def in_short_limbs(bits: int) -> Method:
    """Returns the method of cl/power/rows.cl: the longest limbs, up to 29 bits, whose columns fit 64 bits.

    A column sums two products for each limb of the modulus, and a carry that is smaller than a product.
    """
    limb = next(b for b in range(29, 0, -1) if 2 * -(-(bits + 2) // b) + 1 << 2 * b <= 1 << 64)
    limbs = -(-(bits + 2) // limb)
    return Method(limb, limbs, 1)


def _for_width(hardware: Hardware, bits: int) -> Method:
    if not hardware.gpu:
        return in_short_limbs(bits)
    if bits <= (COLUMNS_BITS_BESIDE_DOUBLES if hardware.fast_doubles else COLUMNS_BITS):
        return in_whole_words(bits)
    return in_doubles(bits) if hardware.fast_doubles else in_blocks(bits)


def with_window(method: Method, table_bytes: int, exponent_bits: int) -> Method:
    """Sets the longest window that pays for such an exponent, and whose table fits `table_bytes`."""
    row = 4 * method.limbs * -(-method.limb // WORD_BITS)
    fits = (table_bytes // row + 1).bit_length() - 1
    return method._replace(
        window=min(LONGEST_WINDOW, fits, *(n for most, n in WINDOWS.items() if exponent_bits <= most))
    )


def method_for(hardware: Hardware, bits: int, e: Traced) -> Method | None:
    """Chooses the method for a modulus of `bits` bits, or returns None if it or the exponent is too long."""
    if bits > MOST_BITS:
        return None
    method = _for_width(hardware, bits)
    if power_cost(method.limbs, width(e)) > (
        CPU_COST if not hardware.gpu else NVIDIA_COST if hardware.ptx else GPU_COST
    ):
        return None
    return with_window(
        method, (GPU_TABLE_BYTES if hardware.gpu else CPU_TABLE_BYTES) // hardware.lanes, width(e)
    )


def power(x: Traced, e: Traced, m: Traced, bits: int, method: Method) -> Traced:
    """Returns a number in [0, m] that is congruent to x ** e, for e >= 0 and an odd m in [1, 2**bits).

    One long division puts x into Montgomery form, modulo m shifted up to fill `bits` bits. That division
    needs a divisor that fills its words, so both sides are shifted up by `padding` bits more.
    """
    trace, fmt = x.trace, integer_format(bits + 1)
    padding, factor_bits = fmt.bits - 1 - bits, method.limb * method.limbs
    divisor = shifted(m, fmt.bits - length(m), fmt)
    quotient = integer_format(width(x) + factor_bits - bits + 2)
    raised = long_division(x, divisor, trace.constant(factor_bits + padding), quotient)[1]
    result = trace.record("power", fmt, (resized(scaled(raised, -padding), fmt), m, e), **method._asdict())
    return chosen(is_zero(e), trace.constant(1), result)
