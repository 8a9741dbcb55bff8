"""Turns host values into arrays with nothing rounded, for the functions that are not elementwise."""

from bigfix._memory import _host, _transfer
from bigfix._numbers import _convert, _values
from bigfix._numbers._format import narrowest_format
from bigfix._numbers._operands import Reach, Reading
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import Format
from bigfix._tracing import _tree
from bigfix._tracing._operand import Operand
from bigfix._tracing._tree import Tree

from ._array import Array
from ._complex import Complex, split
from ._lists import device_among, format_among, has_complex, on_host, packed


def _parts(values: Tree) -> list[_values.Objects]:
    return [_values.objects(part) for part in (split(values) if has_complex(values) else [values])]


def _has_host_fractions(values: Tree) -> bool:
    return any(not (isinstance(x, Operand) or _host.sort_of(x).int_bits) for x in _tree.leaves(values))


def over_denominators(operands: list[Tree], reach: Reach) -> list[tuple[Tree, int]]:
    """Returns each operand as an array, with an integer to divide it by. Integers stay on the host."""
    fmt = format_among(*operands)

    def read(values: Tree) -> tuple[Tree, int]:
        if not (fmt and _has_host_fractions(values)):
            return packed(values, beside=operands), 1
        raws, own, common = Reading(fmt, reach).over_one_denominator(_parts(on_host(values)))
        words = (_convert.raw_words(part, own.bits) for part in raws)
        storages = [_transfer.upload(device_among(*operands), part, own) for part in words]
        return (Complex if storages[1:] else Array)._of(*storages), common

    return list(map(read, operands))


def working_format(fmt: Format, values: Tree) -> Format:
    """Returns a format for a few steps on host values: `fmt` if it holds them, or one over twice as wide."""
    hosts = [x for x in _tree.leaves(values) if not isinstance(x, Operand) and _has_host_fractions(x)]
    if all(Reading(fmt).are_multiples(part) for host in hosts for part in _parts(host)):
        return fmt
    return narrowest_format(fmt.int_bits, fmt.frac_bits + fmt.bits + GROUP_BITS)
