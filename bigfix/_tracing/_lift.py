"""Brings the operands of an operation into the trace that records it."""

from collections.abc import Iterable

from bigfix._memory import _move

from . import _tree
from ._hosted import Hosted
from ._operand import Operand, Stored, pair_of
from ._operand_types import is_operand
from ._trace import Symbolic, Trace, Traced, active_trace

Term = Traced | Hosted


def require_operand(value: object) -> None:
    if not is_operand(value):
        raise TypeError(f"expected a bigfix array or a number, not {type(value).__name__}")


def _require_own(value: Symbolic, trace: Trace | None) -> None:
    if value.trace is not trace:
        raise RuntimeError("a traced value is used outside the call of the function that it belongs to")


def lift(trace: Trace, value: object) -> Term:
    """Returns any operand as a value of `trace`. One that the function closes over is fixed as it is now."""
    require_operand(value)
    if isinstance(value, Traced | Hosted):
        _require_own(value, trace)
        value.require_current()
        return value
    if not isinstance(value, Stored):
        return Hosted.fixed(trace, value)
    return _captured(trace, value, "input")


def table_of(trace: Trace, array: Stored) -> Traced:
    """Returns an array that the function closes over as a table, which the operation `lookup` reads."""
    return _captured(trace, array, "table")


def _captured(trace: Trace, array: Stored, operation: str) -> Traced:
    if (id(array), operation) not in trace.seen:
        storage = _move.copy_of(array._view) if trace.copy_captured else array._storage
        trace.captured.append(storage)
        value = trace.input(storage.dtype, lambda arguments, device: storage, operation)
        trace.seen[id(array), operation] = array, value
    return trace.seen[id(array), operation][1]


def lift_all(trace: Trace, tree: _tree.Tree) -> _tree.Tree:
    """Lifts every leaf. A complex host value becomes a pair of its two parts."""

    def lift_leaf(leaf: object) -> Operand:
        term = lift(trace, leaf)
        return pair_of(term.real, term.imag) if isinstance(term, Hosted) and term.sort.complex else term

    return _tree.mapped(lift_leaf, tree)


def any_traced(leaves: Iterable[object]) -> bool:
    """Returns whether any leaf is a traced value, and raises if that belongs to another trace."""
    for leaf in leaves:
        if isinstance(leaf, Symbolic):
            _require_own(leaf, active_trace.get())
            return True
    return False
