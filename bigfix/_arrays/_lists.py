"""Lists with bigfix arrays in them, such as `[x, y]`, where an array is expected."""

from typing import Any

from bigfix._memory import _host
from bigfix._numbers._types import INT64, Dtype, promote
from bigfix._runtime._choice import Device
from bigfix._tracing import _tree
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._operand import FUNCTIONS, Operand, Pair
from bigfix._tracing._trace import active_trace

from ._array import Array
from ._complex import Complex, split
from ._recording import common_device
from ._storing import stored_as


def arrays_in(values: Any) -> list[Array]:
    """A complex one counts as its two parts."""
    return [x for x in _tree.leaves(values) if isinstance(x, Array)] if _tree.holds_operands(values) else []


def dtype_among(*values: Any) -> Dtype | None:
    """What the arrays and the traced values in them promote to, or their parts."""
    leaves = _tree.leaves([value for value in values if _tree.holds_operands(value)])
    dtypes = [x._dtype for x in leaves if isinstance(x, Operand) and not isinstance(x, Hosted)]
    return promote(*dtypes) if dtypes else None


def device_among(*values: Any) -> Device:
    """That of the arrays in them, or in the arguments of a function being traced; else the default."""
    trace = active_trace.get()
    return common_device([array._view for array in arrays_in([*values, trace.arguments if trace else []])])


def has_complex(values: Any) -> bool:
    if isinstance(values, Operand):
        return isinstance(values, Pair) or (isinstance(values, Hosted) and values.sort.complex)
    return any(map(has_complex, values)) if _tree.holds_operands(values) else _host.sort_of(values).complex


def array_as(values: Any, dtype: Dtype, device: Device, complex: bool = False) -> Any:
    """Complex if that is asked for, or if the values are. It may share memory with them."""
    if complex or has_complex(values):
        return Complex._of(*(stored_as(part, dtype, device) for part in split(values)))
    return Array._of(stored_as(values, dtype, device))


def packed(values: Any, beside: Any = ()) -> Any:
    """One array for a list that holds arrays, in the format that they and those `beside` promote to.

    Any other value stays as it is.
    """
    if not isinstance(values, list | tuple) or not _tree.holds_operands(values):
        return values
    dtype = dtype_among(values) or INT64
    if hosts := [leaf for leaf in _tree.leaves(values) if not isinstance(leaf, Operand)]:
        smalls = [_host.sort_of(host).small or INT64 for host in hosts]
        dtype = promote(dtype_among(values, beside) or dtype, *smalls)
    return array_as(values, dtype, device_among(values))


def without_lists_of_arrays(operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """The operands of an elementwise function.

    Beside a fixed-point operand, a list of arrays and host values is read as host values, since those may
    have to count exactly. That operand takes the promoted format instead.
    """
    found = list(operands)
    fixed = [k for k, x in enumerate(found) if isinstance(x, Operand) and (dtype_among(x) or INT64).fixed]
    for k, values in enumerate(operands):
        if isinstance(values, list) and _tree.holds_operands(values):
            leaves = _tree.leaves(values)
            if fixed and len(arrays_in(values)) == sum(isinstance(x, Operand) for x in leaves) < len(leaves):
                found[fixed[0]] = FUNCTIONS["convert"](found[fixed[0]], dtype_among(found[fixed[0]], values))
                found[k] = on_host(values)
            else:
                found[k] = packed(values)
    return tuple(found)


def on_host(values: Any) -> Any:
    if isinstance(values, Array | Complex):
        return values.tolist()
    return list(map(on_host, values)) if _tree.holds_operands(values) else values
