"""Runs a formula of several steps in floats of over twice the precision, and rounds only its result."""

from collections.abc import Callable

from bigfix._numbers._format import with_whole_part
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import Float
from bigfix._tracing._tree import Tree

from ._fuse import conversion
from ._lists import array_as, as_floats, device_among, format_among


def widened(*operands: Tree, int_bits: int | None = None) -> tuple[list[Tree], Callable[[Tree], Tree]]:
    """Returns the operands as wide floats, and the function that rounds a result to their own type."""
    if not (fmt := format_among(*operands)):
        raise TypeError("this takes an array with a precision, which bigfix.array(x, bits=...) makes")
    wide, device = Float(2 * fmt.bits + GROUP_BITS), device_among(*operands)
    return [array_as(x, wide, device) for x in operands], conversion(
        as_floats(fmt) if int_bits is None else with_whole_part(fmt, int_bits)
    )
