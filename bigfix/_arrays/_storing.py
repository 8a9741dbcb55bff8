"""Puts any values into a storage of one type: host values, arrays, and nested lists of both."""

from collections.abc import Sequence
from itertools import groupby

import bigfix  # whose functions are built on this module, and so are looked up only when they are called
from bigfix._memory import _host, _move
from bigfix._memory._storage import Storage, blank, viewed
from bigfix._numbers._operands import are_whole
from bigfix._numbers._types import BOOL, NEEDS_A_FRACTION, Dtype
from bigfix._runtime._choice import Device
from bigfix._tracing._operand import Operand, Pair, Stored
from bigfix._tracing._tree import Tree, holds_operands

NOT_REAL = "a real array cannot hold complex values; take .real or .imag"


def _stacked(items: Sequence[Tree], dtype: Dtype, device: Device, rounds: bool) -> Storage:
    """Stores a list that holds arrays. Host values that are neighbours go to the device together."""
    blocks = []
    for on_device, run in groupby(items, holds_operands):
        if on_device:
            blocks += [
                viewed(one, (1, *one.shape))
                for one in (stored_as(item, dtype, device, rounds) for item in run)
            ]
        else:
            blocks.append(stored_as(list(run), dtype, device, rounds))
    first, *others = dict.fromkeys(block.shape[1:] for block in blocks)
    if others:
        raise ValueError(f"the nested sequences differ in length: one has shape {first}, and one {others[0]}")
    result, start = blank(device, (len(items), *first), dtype), 0
    for block in blocks:
        _move.copy_selected(result, _move.run_of(block.size, start), block, _move.run_of(block.size))
        start += block.size
    return result


def stored_as(values: Tree, dtype: Dtype, device: Device, rounds: bool = False) -> Storage:
    """Returns any values as a storage of `dtype`. An array of that type may give its own storage.

    A format of integers takes values with a fraction only if it `rounds`.
    """
    if isinstance(values, Pair):
        raise TypeError(NOT_REAL)
    if isinstance(values, Stored):
        if (own := values._view.device) is not device:
            raise ValueError(f"the values are on {own}, not {device}; move them with .to_device()")
        if values._dtype is dtype:
            return values._storage
        return (bigfix._internal.convert if rounds else bigfix._internal.convert_result)(
            values, dtype
        )._storage
    if isinstance(values, Operand):
        raise TypeError("a traced value is not known until its function runs, so no array can hold it")
    if holds_operands(values):
        return _stacked(values, dtype, device, rounds)
    if dtype.host_dtype:
        if _host.sort_of(values).small not in (dtype, BOOL):
            raise TypeError(f"an array of {dtype} cannot hold these values")
        return _host.small_storage(device, values, dtype)
    if dtype.holds_only_integers and not (rounds or _host.sort_of(values).int_bits or are_whole(values)):
        raise TypeError(f"one of these values has a fraction; {NEEDS_A_FRACTION}")
    return _host.number_storage(device, values, dtype, dtype.raw_of)
