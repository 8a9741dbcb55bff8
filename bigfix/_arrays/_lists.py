"""Handles lists that hold bigfix arrays, such as `[x, y]` or `[x, 1]`, where one array is expected."""

import bigfix  # whose functions are built on this module, and so are looked up only when they are called
from bigfix._memory import _host
from bigfix._numbers._reading_out import precise
from bigfix._numbers._types import INT64, Dtype, Float, Precise, promote
from bigfix._runtime._choice import Device
from bigfix._tracing import _tree
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._operand import Operand, Pair
from bigfix._tracing._trace import active_trace
from bigfix._tracing._tree import Tree

from ._array import Array
from ._complex import Complex, split
from ._recording import common_device
from ._storing import stored_as


def arrays_in(values: Tree) -> list[Array]:
    """Returns the real arrays among nested values. A complex one counts as its two parts."""
    return [x for x in _tree.leaves(values) if isinstance(x, Array)] if _tree.holds_operands(values) else []


def dtype_among(*values: Tree) -> Dtype | None:
    """Returns the type that the parts of the arrays and traced values among these promote to, if any."""
    leaves = _tree.leaves([value for value in values if _tree.holds_operands(value)])
    dtypes = [x._dtype for x in leaves if isinstance(x, Operand) and not isinstance(x, Hosted)]
    return promote(*dtypes) if dtypes else None


def has_host_fractions(values: Tree) -> bool:
    """Returns whether any host value among these is of a type that is not for integers."""
    return any(
        not x.sort.int_bits
        if isinstance(x, Hosted)
        else not (isinstance(x, Operand) or _host.sort_of(x).int_bits)
        for x in _tree.leaves(values)
    )


def as_floats(dtype: Dtype) -> Dtype:
    """Returns the floats to which a format of integers promotes, or any other type as it is."""
    return Float(dtype.as_number.bits) if dtype.has_precision and dtype.holds_only_integers else dtype


def format_among(*values: Tree) -> Precise | None:
    """Returns the format or float that these values promote to, if any has a precision."""
    if not (dtype := dtype_among(*values)) or not dtype.has_precision:
        return None
    return precise(
        as_floats(dtype) if dtype.holds_only_integers and has_host_fractions(list(values)) else dtype
    )


def device_among(*values: Tree) -> Device:
    """Returns the device of the arrays among these or in a traced call's arguments, or the default."""
    trace = active_trace.get()
    return common_device([array._view for array in arrays_in([*values, [*trace.arguments] if trace else []])])


def has_complex(values: Tree) -> bool:
    if isinstance(values, Operand):
        return isinstance(values, Pair) or (isinstance(values, Hosted) and values.sort.complex)
    return any(map(has_complex, values)) if _tree.holds_operands(values) else _host.sort_of(values).complex


def array_as(values: Tree, dtype: Dtype, device: Device, complex: bool = False) -> Array | Complex:
    """Returns the values as an array, complex if they are or if asked. It may share memory with them."""
    if complex or has_complex(values):
        return Complex._of(*(stored_as(part, dtype, device) for part in split(values)))
    return Array._of(stored_as(values, dtype, device))


def packed(values: Tree, beside: Tree = ()) -> Tree:
    """Returns a list that holds arrays as one array, and any other value as it is.

    Host values in the list get the format that its arrays and those `beside` it promote to.
    """
    if not isinstance(values, list | tuple) or not _tree.holds_operands(values):
        return values
    dtype = dtype_among(values) or INT64
    if hosts := [leaf for leaf in _tree.leaves(values) if not isinstance(leaf, Operand)]:
        smalls = [_host.sort_of(host).small or INT64 for host in hosts]
        dtype = promote(format_among(values, beside) or dtype_among(values, beside) or dtype, *smalls)
    return array_as(values, dtype, device_among(values))


def without_lists_of_arrays(operands: tuple[Tree, ...]) -> tuple[Tree, ...]:
    """Returns the operands of an elementwise function with each list of arrays made into one operand.

    Beside a fixed-point operand, a list of arrays and host values is read as host values, since those may
    have to count exactly. That operand takes the promoted format instead.
    """
    found: list[Tree] = [list(x) if isinstance(x, tuple) else x for x in operands]
    precise = [k for k, x in enumerate(found) if isinstance(x, Operand) and format_among(x)]
    for k, values in enumerate(found):
        if isinstance(values, list) and _tree.holds_operands(values):
            leaves = _tree.leaves(values)
            mixed = len(arrays_in(values)) == sum(isinstance(x, Operand) for x in leaves) < len(leaves)
            if precise and mixed and (fmt := format_among(found[precise[0]], values)):
                found[precise[0]], found[k] = (
                    bigfix._internal.convert(found[precise[0]], fmt),
                    on_host(values),
                )
            else:
                found[k] = packed(values)
    return tuple(found)


def on_host(values: Tree) -> Tree:
    """Returns the values with each array replaced by nested lists of its exact values."""
    if isinstance(values, Array | Complex):
        return values.tolist()
    return list(map(on_host, values)) if _tree.holds_operands(values) else values
