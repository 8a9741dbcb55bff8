"""Makes elementwise functions of arrays from the operations that are written for traced values."""

from collections.abc import Callable
from typing import Any

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import Elementwise, elementwise
from bigfix._arrays._lists import as_floats, has_host_fractions
from bigfix._floats._table import FOR_FLOATS, FRACTIONAL, PROMOTING
from bigfix._ops._arithmetic import convert, type_of
from bigfix._ops._complex_arithmetic import RealOrComplex
from bigfix._tracing._trace import Traced, TracedComplex
from bigfix._tracing._tree import Tree, leaves, mapped

Operation = Callable[..., object]  # takes traced values and host values, and records its steps


def any_floating(terms: Tree) -> bool:
    return any(isinstance(term, Traced) and term.type.floating for term in leaves(terms))


def as_floats_if_integers(terms: Tree, always: bool) -> Tree:
    """Converts arrays of integers to floats of their `bits`: always, or only beside other host values."""
    fmt = type_of(*leaves(terms))
    if not (fmt and fmt.holds_only_integers):
        return terms
    if not (always or has_host_fractions(terms)):
        return terms
    return mapped(lambda x: convert(x, as_floats(fmt)) if type_of(x) else x, terms)


def dispatching(on_reals: Operation, on_complex: Operation | None = None) -> Elementwise[Any]:
    """Returns the function that records `on_complex` if any operand is complex, and otherwise `on_reals`.

    If any operand is a float, it records their counterparts for floats.
    """

    def operation(*terms: RealOrComplex) -> object:
        chosen = on_complex if any(isinstance(term, TracedComplex) for term in terms) else on_reals
        if chosen is None:
            raise TypeError(f"bigfix.{on_reals.__name__} is not defined for complex numbers")
        if chosen in FRACTIONAL or chosen in PROMOTING:
            terms = as_floats_if_integers(terms, always=chosen in FRACTIONAL)
        if not any_floating(terms):
            return chosen(*terms)
        if chosen not in FOR_FLOATS:
            raise TypeError(f"{on_reals.__name__} is not defined for floats")
        return FOR_FLOATS[chosen](*terms)

    return elementwise(operation)


def real_only(on_reals: Operation) -> Elementwise[Array]:
    """Returns a function that refuses complex operands."""
    return dispatching(on_reals)


def real_valued(on_reals: Operation, on_complex: Operation) -> Elementwise[Array]:
    """Returns a function whose result is real even if an operand is complex."""
    return dispatching(on_reals, on_complex)


def real_or_complex(on_reals: Operation, on_complex: Operation) -> Elementwise[Array | Complex]:
    """Returns a function whose result is complex if an operand is."""
    return dispatching(on_reals, on_complex)
