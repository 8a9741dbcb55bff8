"""Stacks of matrices of integers times one power of two, which are as wide as their values need.

Sums are exact. An operation that takes `accuracy` is within 2**-accuracy of exact, in the Frobenius norm of
each matrix, and exact without it. All sizes are logarithms to base 2.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bigfix._matrix._launching import in_form, strided, strided_form
from bigfix._memory import _host, _move, _selection, _storage, _transfer
from bigfix._memory._storage import Shape, Storage
from bigfix._numbers import _convert
from bigfix._numbers._format import integer_format
from bigfix._numbers._sizes import signed_length
from bigfix._numbers._types import Format
from bigfix._runtime._choice import Device

from . import _entries, _products
from ._entries import Term, Weights, working_form

NOTHING = -(1 << 29)  # the size of zero
SLACK = 32  # bits; more than is lost by bounding a norm from the largest entry, or by summing many errors

Floats = NDArray[Any]
Exponents = NDArray[np.int32]
Objects = NDArray[np.object_]


def _spread(shape: Shape, parts: int) -> int:
    """How much larger the norm of a matrix can be than its largest part of an entry."""
    return ((shape[1] * shape[2] * parts - 1).bit_length() + 1) // 2


@dataclass(frozen=True, eq=False)
class Dyadic:
    parts: tuple[Storage, ...]  # the real one, and any imaginary one, each of shape (stack, rows, columns)
    exponent: int
    adjoint: bool = False  # each matrix is the conjugate transpose of what is stored

    # Making

    @classmethod
    def from_integers(cls, device: Device, parts: list[Objects], exponent: int) -> Self:
        fmt = integer_format(max(signed_length(x) for part in parts for x in (part.min(), part.max())))
        _entries.refuse_width(fmt.bits)
        return cls(tuple(strided(_host.raw_storage(device, part, fmt)) for part in parts), exponent)

    @classmethod
    def from_floats(cls, device: Device, values: Floats, accuracy: int, exponents: Any = 0) -> Self:
        """`values` times 2**exponents."""
        parts = [
            np.frexp(part) for part in ((values.real, values.imag) if np.iscomplexobj(values) else (values,))
        ]
        unit = -accuracy - _spread(values.shape, len(parts))
        lengths = [
            np.where(mantissas, own + exponents - unit, 0).astype(np.int32) for mantissas, own in parts
        ]
        form = working_form(device, values.shape, max(int(each.max()) for each in lengths) + 1)
        pairs = zip(parts, lengths, strict=True)
        return cls(
            tuple(
                _entries.from_floating(form, (part[0] * 2.0**53).astype(np.int64), length - 53)
                for part, length in pairs
            ),
            unit,
        )

    def scalar(self, integer: int, exponent: int = 0) -> "Dyadic":
        """A number on the same device, which broadcasts in sums and entrywise products."""
        return Dyadic.from_integers(self.device, [np.full((1, 1, 1), integer, object)], exponent)

    # Sizes

    @property
    def device(self) -> Device:
        return self.parts[0].device

    @property
    def shape(self) -> Shape:
        stack, rows, columns = self.parts[0].shape
        return (stack, columns, rows) if self.adjoint else (stack, rows, columns)

    @property
    def is_complex(self) -> bool:
        return len(self.parts) > 1

    @cached_property
    def bits(self) -> int:
        """That hold each integer with its sign, or 0 if all are zero."""
        return _entries.longest(self.parts)

    @property
    def size(self) -> int:
        """No part of an entry is larger."""
        return self.bits - 1 + self.exponent if self.bits else NOTHING

    @property
    def norm(self) -> int:
        """No matrix has a larger Frobenius norm."""
        return self.size + _spread(self.shape, len(self.parts))

    # Views

    def _with(self, **changes: Any) -> Self:
        view = replace(self, **changes)
        vars(view)["bits"] = self.bits
        return view

    @property
    def H(self) -> Self:
        return self._with(adjoint=not self.adjoint)

    @property
    def real(self) -> Self:
        return replace(self, parts=self.parts[:1])

    def scaled(self, exponent: int) -> Self:
        return self._with(exponent=self.exponent + exponent)

    @property
    def steps(self) -> tuple[int, ...]:
        """Between stored elements, along each axis. An axis of length 1 has none."""
        _, rows, columns = self.parts[0].shape
        steps = (rows * columns, 1, columns) if self.adjoint else (rows * columns, columns, 1)
        return tuple(step * (length > 1) for step, length in zip(steps, self.shape, strict=True))

    def take(self, key: Any) -> Self:
        """What NumPy's `matrices[key]` gives, which must have three axes."""
        parts = self.plain().parts
        selection = _selection.select(_selection.whole(self.shape), key)
        return type(self)(tuple(strided(_move.gather(part, selection)) for part in parts), self.exponent)

    def diagonal(self) -> Self:
        """As a row."""
        index = np.arange(self.shape[1])[None]
        return self.take((slice(None), index, index))

    # Sums

    def _term(self, part: int, exponent: int, weights: Weights) -> Term:
        sign = 0 if part >= len(self.parts) else -1 if part and self.adjoint else 1
        below, on, above = (sign * weight for weight in weights)
        shift = max(
            self.exponent - exponent, -32 * self.parts[0].dtype.words
        )  # further shifts change nothing
        return Term(self.parts[part * abs(sign)], self.steps, shift, (below, on, above))

    def weighted(
        self, weights: Weights, other: "Dyadic | None" = None, others: Weights = (1, 1, 1)
    ) -> "Dyadic":
        """The entries below, on and above the diagonal times 0, 1, -1 or 2; plus the same of another."""
        pairs = [(self, weights), (other, others)] if other else [(self, weights)]
        shape = np.broadcast_shapes(*(x.shape for x, _ in pairs))
        exponent = min(x.exponent for x, _ in pairs)
        bits = max(max(x.size for x, _ in pairs) - exponent, 0) + 4
        form, parts = working_form(self.device, shape, bits), range(max(len(x.parts) for x, _ in pairs))
        return Dyadic(
            tuple(
                _entries.combine(form, shape, bits, *(x._term(k, exponent, each) for x, each in pairs))
                for k in parts
            ),
            exponent,
        )

    def __add__(self, other: "Dyadic") -> "Dyadic":
        return self.weighted((1, 1, 1), other)

    def __sub__(self, other: "Dyadic") -> "Dyadic":
        return self.weighted((1, 1, 1), other, (-1, -1, -1))

    def from_identity(self) -> "Dyadic":
        """I - self."""
        return self.weighted((-1, -1, -1), self.scalar(1), (0, 1, 0))

    def plain(self) -> "Dyadic":
        """Stored as it is seen."""
        return self.weighted((1, 1, 1)) if self.adjoint else self

    def conjugate(self) -> "Dyadic":
        if not self.is_complex:
            return self
        return self.real.scaled(1) - self

    def floor(self, exponent: int) -> "Dyadic":
        """Each part of an entry, floored to a multiple of 2**exponent."""
        x, bits = self.plain() if self.is_complex else self, max(self.size - exponent, 0) + 2
        form = working_form(self.device, self.shape, bits)
        terms = (x._term(part, exponent, (1, 1, 1)) for part in range(len(x.parts)))
        return Dyadic(tuple(_entries.combine(form, self.shape, bits, term) for term in terms), exponent)

    def within(self, accuracy: int) -> "Dyadic":
        """With fewer low bits, if that saves any words."""
        exponent = -accuracy - _spread(self.shape, len(self.parts))
        saves = integer_format(self.bits + 1 - exponent + self.exponent).bits < integer_format(self.bits).bits
        return self.floor(exponent) if saves else self

    # Products

    def _product(self, other: "Dyadic", accuracy: int | None, entrywise: bool) -> "Dyadic":
        a, b, parts = self, other, max(len(self.parts), len(other.parts))
        shape = np.broadcast_shapes(a.shape, b.shape) if entrywise else (*a.shape[:2], b.shape[2])
        low = 0
        if accuracy is not None and a.bits and b.bits:
            repeats = _spread(shape, 1) if entrywise else 0  # an entry of a factor may serve many
            a = a.within(accuracy + 2 + repeats + (b.size + 1 if entrywise else b.norm))
            if a.bits:
                b = b.within(accuracy + 2 + repeats + (a.size + 1 if entrywise else a.norm))
            low = max(0, -accuracy - 2 - _spread(shape, parts) - a.exponent - b.exponent) // 32
        if not (a.bits and b.bits):
            return Dyadic.from_floats(self.device, np.zeros(shape, complex if parts > 1 else float), -SLACK)
        factors = [_products.Matrices(x.parts, x.bits, x.steps, x.shape, x.adjoint) for x in (a, b)]
        return Dyadic(
            _products.multiply(factors[0], factors[1], shape, low, entrywise),
            a.exponent + b.exponent + 32 * low,
        )

    def times(self, other: "Dyadic", accuracy: int | None = None) -> "Dyadic":
        """The matrix product."""
        return self._product(other, accuracy, entrywise=False)

    def entrywise(self, other: "Dyadic", accuracy: int | None = None) -> "Dyadic":
        return self._product(other, accuracy, entrywise=True)

    # Reading

    def floating(self) -> tuple[Floats, Exponents]:
        """Values and exponents. The larger part of a value is 0, or from 1/2 to 1 in size."""
        pairs = [_entries.to_floating(part) for part in self.parts]
        values, exponents = pairs[0][0] * 2.0**-63, pairs[0][1]
        if self.is_complex:
            exponents = np.maximum(exponents, pairs[1][1])
            real, imag = (np.ldexp(mantissas * 2.0**-63, own - exponents) for mantissas, own in pairs)
            values = real + 1j * imag
        exponents = np.where(values != 0, exponents + (self.exponent + 63), np.int32(NOTHING))
        return (values.conj().mT, exponents.mT) if self.adjoint else (values, exponents)

    def floats(self) -> Floats:
        return joined(*self.floating())

    def integers(self) -> list[Objects]:
        """Of each part."""
        raws = (_convert.word_raws(_transfer.download(part)) for part in self.plain().parts)
        return [np.array(part, object).reshape(self.shape) for part in raws]

    def stored(self, fmt: Format, shape: Shape) -> tuple[Storage, ...]:
        """In a format that has the bits for them, and with marks on those that are out of its range."""
        form, bits = _storage.form_of(self.device, shape, fmt), max(self.size + fmt.frac_bits, 0) + 2
        terms = (self._term(part, -fmt.frac_bits, (1, 1, 1)) for part in range(len(self.parts)))
        return tuple(
            in_form(_entries.combine(strided_form(form), self.shape, bits, term), form) for term in terms
        )


def joined(values: Floats, exponents: Any) -> Floats:
    """`values` times 2**exponents, except that the largest stay finite."""
    result: Floats = values * np.ldexp(1.0, np.clip(exponents, -1000, 200))
    return result
