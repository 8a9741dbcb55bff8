"""Records `while_loop` and `fori_loop`, which then run on the device."""

import copy
from collections.abc import Callable

from bigfix._numbers._types import INT64, Dtype, promote
from bigfix._tracing import _tree
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term, lift, lift_all
from bigfix._tracing._trace import Trace, Traced
from bigfix._tracing._tree import Leaf, Tree

from . import _arithmetic
from ._steps import wrapping_sum


def _type_of(term: Term) -> Dtype | None:
    """Returns a term's type, or None for a host number that has yet to meet a format."""
    return term.sort.small if isinstance(term, Hosted) else term.type


def _settled(index: int, old: Dtype | None, new: Dtype | None) -> Dtype | None:
    """Returns the type of a part of the state, given what it starts as and what the body makes of it."""
    if old and new and old.has_precision and new.has_precision and old != new:
        raise TypeError(
            f"part {index} of the loop state starts as ({old}), but the body returns ({new}); "
            "convert one of them with .astype()"
        )
    if old and new:
        return promote(old, new)
    known = old or new
    return known if known and known.has_precision else None  # a host number takes a format, but not int64


def record_while_loop(
    trace: Trace, cond: Callable[[Tree], object], body: Callable[[Tree], Tree], state: Tree
) -> Tree:
    initial: list[Term] = []
    structure = _tree.flatten(lift_all(trace, state), initial)
    dtypes = [_type_of(term) for term in initial]
    builder = trace.builder
    while True:  # the loop is recorded again whenever its body changes the type of a part of the state
        known = [(i, _arithmetic.convert(initial[i], dtype)) for i, dtype in enumerate(dtypes) if dtype]
        values = builder.open_loop(tuple(term.value for _, term in known))
        current = list(initial)
        for (i, term), value in zip(known, values, strict=True):
            current[i] = Traced(trace, value, term.type)
        # The functions get copies, which they may update in place.
        if all(dtypes):
            condition = lift(trace, cond(_tree.unflatten(structure, map(copy.copy, current))))
            builder.exit_unless(_arithmetic.as_bool(condition, "a loop's condition").value, values)

        results: list[Leaf] = []
        if _tree.flatten(body(_tree.unflatten(structure, map(copy.copy, current))), results) != structure:
            raise TypeError("the body of a loop must return a state with the same parts as it was given")
        following = [lift(trace, result) for result in results]
        settled = [_settled(i, dtypes[i], _type_of(term)) for i, term in enumerate(following)]
        if settled != dtypes:
            builder.abandon_loop()
            dtypes = settled
            continue
        converted = [
            _arithmetic.convert(term, dtype or INT64) for term, dtype in zip(following, dtypes, strict=True)
        ]
        builder.close_loop(tuple(term.value for term in converted), values)
        return _tree.unflatten(structure, iter(current))


def record_fori_loop(
    trace: Trace, lower: object, upper: object, body: Callable[[Leaf, Tree], Tree], state: Tree
) -> Tree:
    def bound(value: object) -> Traced:
        term = lift(trace, value)
        if isinstance(term, Hosted) and not term.sort.int_bits:
            raise TypeError(f"a loop bound must be an integer, not {type(term.sample).__name__}")
        return _arithmetic.as_int64(term, "a loop bound")

    def step(counted: tuple[Traced, Tree]) -> tuple[Traced, Tree]:
        return wrapping_sum(counted[0], 1), body(*counted)

    first, stop = bound(lower), bound(upper)
    return record_while_loop(trace, lambda counted: counted[0] < stop, step, (first, state))[1]
