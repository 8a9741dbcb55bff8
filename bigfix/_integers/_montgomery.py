"""Powers modulo an odd number, by the primitive of cl/power/montgomery.cl. One work-item does all of each."""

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
# In limb products, since a work-item cannot pause within a power. That is under a second on any of them.
GPU_COST, NVIDIA_COST, CPU_COST = 1 << 25, 1 << 26, 1 << 31
WORD_BLOCKS = 12, 16
DOUBLE_LIMB = 52
BLOCKS = 8, 10, 12  # the code for a longer one overflows the instruction cache
GPU_TABLE_BYTES, CPU_TABLE_BYTES = 40 << 10, 160 << 10  # for a work-item; a CPU's cache should hold it
WINDOWS = {GROUP_BITS: 3, 1200: 5}  # no longer ones are used for exponents of up to so many bits
LONGEST_WINDOW = 6


class Method(NamedTuple):
    limb: int  # bits
    limbs: int
    block: int  # limbs
    window: int = LONGEST_WINDOW


def in_whole_words(bits: int) -> Method:
    """For cl/power/columns.cl."""
    return Method(WORD_BITS, bits // WORD_BITS, 1)


def in_blocks(bits: int) -> Method:
    """For cl/power/blocks.cl. A block of b words takes about as long as b (b + 2) products."""
    words = bits // WORD_BITS
    block = min(WORD_BLOCKS, key=lambda b: (-(-words // b)) ** 2 * b * (b + 2))
    return Method(WORD_BITS, round_up(words, block), block)


def in_doubles(bits: int, spare: int = 2) -> Method:
    """For cl/power/doubles.cl, or for a product that needs more spare bits."""
    needed = -(-(bits + spare) // DOUBLE_LIMB)
    methods = (Method(DOUBLE_LIMB, round_up(needed, b), b) for b in BLOCKS)
    # A block of b limbs takes about as long as b (b + 3) products.
    return min(methods, key=lambda m: (m.limbs // m.block) ** 2 * m.block * (m.block + 3))


def in_short_limbs(bits: int) -> Method:
    """For cl/power/rows.cl. A column holds two products for each limb, and a smaller carry."""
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
    """The longest that is worth its table, and whose table fits."""
    row = 4 * method.limbs * -(-method.limb // WORD_BITS)
    fits = (table_bytes // row + 1).bit_length() - 1
    return method._replace(
        window=min(LONGEST_WINDOW, fits, *(n for most, n in WINDOWS.items() if exponent_bits <= most))
    )


def method_for(hardware: Hardware, bits: int, e: Traced) -> Method | None:
    """For a modulus of this many bits. There is none if the numbers are too long."""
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
    """A number in [0, m] that is x ** e modulo m, for an odd m in [1, 2**bits) and an e that is not negative.

    x gets Montgomery's factor modulo the multiple of m that has all of those bits. Long division wants a
    divisor that fills its words, so both sides are raised by `padding` bits more.
    """
    trace, fmt = x.trace, integer_format(bits + 1)
    padding, factor_bits = fmt.bits - 1 - bits, method.limb * method.limbs
    divisor = shifted(m, fmt.bits - length(m), fmt)
    quotient = integer_format(width(x) + factor_bits - bits + 2)
    raised = long_division(x, divisor, trace.constant(factor_bits + padding), quotient)[1]
    result = trace.record("power", fmt, (resized(scaled(raised, -padding), fmt), m, e), **method._asdict())
    return chosen(is_zero(e), trace.constant(1), result)
