"""The stand-in for a Python or NumPy value inside a traced function.

A trace should serve every later call, whatever its host values are. So operations between host values are
replayed in Python at each call, and whatever the program assumes of such a value is checked by a guard.
"""

import copy
from collections.abc import Callable, Hashable
from functools import cache, cached_property, partial
from typing import Any, TypeVar

import numpy as np
from gmpy2 import xmpz

from bigfix._memory import _host
from bigfix._memory._storage import Storage
from bigfix._numbers import _values
from bigfix._numbers._format import integer_format
from bigfix._numbers._sizes import GROUP_BITS, LIMB_BITS, round_up, signed_length
from bigfix._numbers._types import Dtype, Format
from bigfix._numbers._values import HostValue
from bigfix._runtime._choice import Device

from ._operand import Operand
from ._operators import Function
from ._trace import Arguments, Symbolic, Trace, Traced

T = TypeVar("T")
UNIT_STEP = 40  # bits between the scales of scalars; a float's 53 bits and a sign then fit a scalar's 96


def _frozen(value: HostValue) -> HostValue:
    """Returns a copy that later changes to the value, at any depth, do not reach."""
    if type(value) in (list, tuple):
        return type(value)(map(_frozen, value))
    changeable = isinstance(value, np.ndarray | list | tuple | xmpz)
    return value.tolist() if _values.is_matrix(value) else copy.deepcopy(value) if changeable else value


def _low_zeros(raw: int, frac_bits: int) -> int | None:
    """Returns how many trailing zeros to drop so that a raw integer fits a scalar, or None if it cannot.

    Values that drop as many share a kernel. So the number is one that suits all floats from 2**-20 to 2**23,
    or else a whole number of steps from that.
    """
    least, most = (
        signed_length(raw) - GROUP_BITS,
        min((raw & -raw).bit_length() - 1, frac_bits) if raw else frac_bits,
    )
    usual = frac_bits - (GROUP_BITS - LIMB_BITS)
    steps = (
        round_up(least - usual, UNIT_STEP) if usual < least else -round_up(max(0, usual - most), UNIT_STEP)
    )
    zeros = max(0, min(usual + steps, frac_bits))
    return zeros if least <= zeros <= most else None


def _on_host(trace: Trace, function: Function, operands: tuple[object, ...]) -> "Hosted":
    """Returns the stand-in for `function(*operands)`, which Python computes at each call."""
    terms = [x if isinstance(x, Hosted) else Hosted.fixed(trace, x) for x in operands]
    for term in terms:
        term.require_current()
    computes = [term.compute for term in terms]
    return Hosted(trace, lambda arguments: function(*(compute(arguments) for compute in computes)))


def _are_host_values(operands: tuple[object, ...]) -> bool:
    return not any(isinstance(x, Operand) and not isinstance(x, Hosted) for x in operands)


class Hosted(Symbolic):
    """A Python or NumPy value, computed anew from each call's arguments unless it is `constant`.

    It has no format until it meets a number. Each way in which it is then used becomes an input.
    """

    def __init__(
        self, trace: Trace, compute: Callable[[Arguments], HostValue], constant: bool = False
    ) -> None:
        self.trace, self.compute, self.constant = trace, compute, constant
        self.sample = compute(trace.arguments)
        self._own = constant and trace.depth > 0  # a number in the source of one of bigfix's own operations
        self.sort = self.assume(_host.sort_of)
        self._uses: dict[Hashable, Traced] = {}

    def assume(self, question: Callable[[HostValue], T]) -> T:
        """Asks a question about this call's value. A later call that gives another answer is traced anew."""
        answer, compute = question(self.sample), self.compute
        if not self.constant:
            self.trace.guards.append((lambda arguments: question(compute(arguments)), answer))
        return answer

    def outdate(self) -> None:
        """Leaves a single number usable under its other names, since Python never changes one in place."""
        if not self.sort.single:
            super().outdate()

    def mapped(self, function: Callable[[HostValue], HostValue]) -> "Hosted":
        compute = self.compute
        return Hosted(self.trace, lambda arguments: function(compute(arguments)), self.constant)

    @cached_property
    def real(self) -> "Hosted":
        return self.mapped(partial(_values.part, imaginary=False))

    @cached_property
    def imag(self) -> "Hosted":
        return self.mapped(partial(_values.part, imaginary=True))

    def _apply(self, function: Function, infix: Function, *operands: object) -> "Hosted":
        """Leaves an operator between host values to Python, as it would be without tracing."""
        if _are_host_values(operands):
            return _on_host(self.trace, infix, operands)
        return super()._apply(function, infix, *operands)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **kwargs: object) -> Any:
        if not _are_host_values(inputs):
            return super().__array_ufunc__(ufunc, method, *inputs, **kwargs)
        return _on_host(self.trace, partial(getattr(ufunc, method), **kwargs), inputs)

    @classmethod
    def fixed(cls, trace: Trace, value: HostValue) -> "Hosted":
        """Returns the stand-in for a value that is the same at every call."""
        frozen = _frozen(value)
        return cls(trace, lambda _: frozen, constant=True)

    @property
    def _dtype(self) -> Dtype:
        raise AttributeError("a Python value has no fixed-point format")

    @property
    def literal(self) -> bool:
        """Whether this is a single value that is already known when the function is traced."""
        return self.constant and self.sort.single

    def as_small(self) -> Traced:
        """Returns the value as a bool or an int64 of the program, or raises if it is neither."""
        dtype, compute = self.sort.small, self.compute
        if dtype is None:
            if self.sort.int_bits:
                raise OverflowError(
                    "an integer that does not fit int64 needs a fixed-point array to work with"
                )
            raise TypeError(
                f"a {type(self.sample).__name__} has no precision of its own: combine it with a "
                "fixed-point array first, or make one with bigfix.array(value, bits=...)"
            )
        if self.literal:
            return (self.trace.constant if self._own else self.trace.fixed_scalar)(int(self.sample), dtype)
        if self.sort.single:
            return self._scalar(dtype, dtype, lambda arguments: int(compute(arguments)))
        return self._input(dtype, dtype, lambda values, device: _host.small_storage(device, values, dtype))

    def as_number(self, fmt: Format, convert: Callable[..., int], *how: Hashable) -> Traced:
        """Returns the value as a number of `fmt`, whose raw integer is `convert(value, fmt, *how)`."""
        key, compute = (fmt, convert, how), self.compute

        def raw(value: HostValue) -> int:
            return convert(value, fmt, *how)

        # An argument of a user's function is always as wide as `fmt`, so that no value needs another trace.
        if self.literal or (self.sort.single and self.trace.built_in):
            zeros = self.assume(lambda value: _low_zeros(raw(value), fmt.frac_bits))
            if zeros is not None:
                dtype = integer_format(GROUP_BITS)
                if self.literal:
                    scalar = self.trace.fixed_scalar(raw(self.sample) >> zeros, dtype)
                else:
                    scalar = self._scalar(key, dtype, lambda arguments: raw(compute(arguments)) >> zeros)
                return Traced(self.trace, scalar.value, fmt, zeros - fmt.frac_bits)
        return self._input(key, fmt, lambda values, device: _host.number_storage(device, values, fmt, raw))

    def _scalar(self, key: Hashable, dtype: Dtype, number: Callable[[Arguments], int]) -> Traced:
        if key not in self._uses:
            self._uses[key] = self.trace.scalar(dtype, number)
        return self._uses[key]

    def _input(self, key: Hashable, dtype: Dtype, upload: Callable[[HostValue, Device], Storage]) -> Traced:
        """Makes the value an input array of the program. A constant is uploaded to each device only once."""
        if key not in self._uses:
            compute, kept = self.compute, cache(partial(upload, self.sample)) if self.constant else None
            self._uses[key] = self.trace.input(
                dtype, lambda arguments, device: kept(device) if kept else upload(compute(arguments), device)
            )
        return self._uses[key]

    def __repr__(self) -> str:
        return f"<traced {type(self.sample).__name__}>"
