"""Turns host values into arrays with nothing rounded, for the functions that are not elementwise."""

import math

from bigfix._memory import _transfer
from bigfix._numbers import _binary, _convert, _values
from bigfix._numbers._float_values import exactly
from bigfix._numbers._format import narrowest_format
from bigfix._numbers._operands import Reach, Reading
from bigfix._numbers._sizes import GROUP_BITS, within_limit
from bigfix._numbers._types import Float, Precise
from bigfix._numbers._values import Objects
from bigfix._tracing import _tree
from bigfix._tracing._operand import Operand
from bigfix._tracing._tree import Tree

from ._array import Array
from ._complex import Complex, split
from ._lists import device_among, format_among, has_complex, has_host_fractions, on_host, packed


def _parts(values: Tree) -> list[_values.Objects]:
    return [_values.objects(part) for part in (split(values) if has_complex(values) else [values])]


def _floats_over_one_denominator(arrays: list[Objects], fmt: Float) -> tuple[list[Objects], Float, int]:
    """Returns the arrays as raw integers, one float type for those, and their odd common denominator."""
    ratios, common = [_values.each(lambda x: exactly(x, fmt.bits), array) for array in arrays], 1
    for denominator in {x.denominator for some in ratios for x in some}:
        common = math.lcm(common, denominator)
        within_limit(common.bit_length() + 1, "the common denominator of these values")
    terms = [[(x.numerator * (common // x.denominator), x.twos) for x in some] for some in ratios]
    own = Float(max([fmt.bits, *(int(mantissa).bit_length() for some in terms for mantissa, _ in some)]))
    raws = ([int(_binary.packed(own, *term)) for term in some] for some in terms)
    return [_values.shaped(some, array.shape) for some, array in zip(raws, arrays, strict=True)], own, common


def over_denominators(operands: list[Tree], reach: Reach) -> list[tuple[Tree, int]]:
    """Returns each operand as an array, with an integer to divide it by. Integers stay on the host."""
    fmt = format_among(*operands)

    def read(values: Tree) -> tuple[Tree, int]:
        if not (fmt and has_host_fractions(values)):
            return packed(values, beside=operands), 1
        parts = _parts(on_host(values))
        raws, own, common = (
            _floats_over_one_denominator(parts, fmt)
            if isinstance(fmt, Float)
            else Reading(fmt, reach).over_one_denominator(parts)
        )
        words = (_convert.raw_words(part, 32 * own.words) for part in raws)
        storages = [_transfer.upload(device_among(*operands), part, own) for part in words]
        return (Complex if storages[1:] else Array)._of(*storages), common

    return list(map(read, operands))


def working_format(fmt: Precise, values: Tree) -> Precise:
    """Returns a type for a few steps on host values: `fmt` if it holds them, or one over twice as wide."""
    hosts = [x for x in _tree.leaves(values) if not isinstance(x, Operand)]
    if isinstance(fmt, Float):
        exact = [exactly(x, fmt.bits) for host in hosts for part in _parts(host) for x in part.flat]
        held = all(x.denominator == 1 and int(x.numerator).bit_length() <= fmt.bits for x in exact)
        return fmt if held else Float(2 * fmt.bits + GROUP_BITS)
    if all(
        Reading(fmt).are_multiples(part)
        for host in filter(has_host_fractions, hosts)
        for part in _parts(host)
    ):
        return fmt
    return narrowest_format(fmt.int_bits, fmt.frac_bits + fmt.bits + GROUP_BITS)
