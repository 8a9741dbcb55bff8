"""The solvers' working matrices: block floating point on the device, as wide as the values need.

A Dyadic is a stack of matrices of dyadic rationals, stored as integers with one exponent for the whole stack.
Each result gets the width that its values need, so nothing overflows, and sums are exact.

An operation that takes `accuracy` is within 2**-accuracy of exact, in the Frobenius norm of each matrix.
Without that argument it is exact. Magnitudes are passed around as integer bounds on their logarithms to base
2, such as `log_norm`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bigfix._matrix._launching import in_form, strided, strided_form
from bigfix._memory import _host, _move, _selection, _storage, _transfer
from bigfix._memory._storage import Shape, Storage
from bigfix._numbers._format import integer_format
from bigfix._numbers._sizes import signed_length
from bigfix._numbers._types import Format
from bigfix._runtime._choice import Device

from . import _entries, _products
from ._entries import working_form
from ._on_host import Term, Weights

LOG_ZERO = -(1 << 29)  # stands for log2 of zero
SLACK = 32  # bits; more than is lost by bounding a norm from the largest entry, or by summing many errors

Floats = NDArray[Any]  # of float64 or of complex128
Exponents = NDArray[np.int32]
Objects = NDArray[np.object_]


def _log_norm_ratio(shape: Shape, parts: int) -> int:
    """Bounds log2 of a matrix's Frobenius norm over its largest real or imaginary part of an entry."""
    return ((shape[1] * shape[2] * parts - 1).bit_length() + 1) // 2


@dataclass(frozen=True, eq=False)
class Dyadic:
    """A stack of real or complex matrices: the integers in `parts`, times 2**exponent."""

    parts: tuple[Storage, ...]  # the real one, and any imaginary one, each of shape (stack, rows, columns)
    exponent: int
    adjoint: bool = False  # each matrix is the conjugate transpose of what is stored

    # Making

    @classmethod
    def from_integers(cls, device: Device, parts: list[Objects], exponent: int) -> Self:
        """Uploads the real and any imaginary part, each an array of Python ints with three axes."""
        fmt = integer_format(max(signed_length(x) for part in parts for x in (part.min(), part.max())))
        _entries.refuse_width(fmt.bits)
        return cls(tuple(strided(_host.raw_storage(device, part, fmt)) for part in parts), exponent)

    @classmethod
    def from_floats(
        cls, device: Device, values: Floats, accuracy: int, exponents: Exponents | int = 0
    ) -> Self:
        """Uploads values * 2**exponents, to the given accuracy."""
        parts = [
            np.frexp(part) for part in ((values.real, values.imag) if np.iscomplexobj(values) else (values,))
        ]
        unit = -accuracy - _log_norm_ratio(values.shape, len(parts))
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
        """Returns integer * 2**exponent on the same device. It broadcasts in sums and entrywise products."""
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
        """The signed bit length of the largest integer, or 0 if all are zero. This waits for the device."""
        return _entries.longest(self.parts)

    @property
    def log_max(self) -> int:
        """An upper bound on log2 of the magnitude of every real and imaginary part of an entry."""
        return self.bits - 1 + self.exponent if self.bits else LOG_ZERO

    @property
    def log_norm(self) -> int:
        """An upper bound on log2 of the Frobenius norm of every matrix."""
        return self.log_max + _log_norm_ratio(self.shape, len(self.parts))

    # Views

    def _view(self, exponent: int, adjoint: bool) -> Self:
        """Returns another view of the same integers, which need not measure them again."""
        view = replace(self, exponent=exponent, adjoint=adjoint)
        vars(view)["bits"] = self.bits
        return view

    @property
    def H(self) -> Self:
        """The conjugate transposes, as a view."""
        return self._view(self.exponent, not self.adjoint)

    @property
    def real(self) -> Self:
        return replace(self, parts=self.parts[:1])

    @property
    def imag(self) -> Self:
        """The imaginary parts of complex matrices as they are stored."""
        return replace(self, parts=self.parts[1:])

    def as_complex(self) -> "Dyadic":
        return self if self.is_complex else self + Dyadic(self.scalar(0).parts * 2, self.exponent)

    def scaled(self, exponent: int) -> Self:
        """Returns the matrices times 2**exponent, as a view."""
        return self._view(self.exponent + exponent, self.adjoint)

    @property
    def strides(self) -> tuple[int, ...]:
        """The distance in stored elements along each axis. An axis of length 1 has 0, so it broadcasts."""
        _, rows, columns = self.parts[0].shape
        strides = (rows * columns, 1, columns) if self.adjoint else (rows * columns, columns, 1)
        return tuple(stride * (length > 1) for stride, length in zip(strides, self.shape, strict=True))

    def take(self, key: object) -> Self:
        """Copies what NumPy's `matrices[key]` selects, which must have three axes."""
        parts = self.plain().parts
        selection = _selection.select(_selection.whole(self.shape), key)
        return type(self)(tuple(strided(_move.gather(part, selection)) for part in parts), self.exponent)

    def columns(self, indices: NDArray[np.intp]) -> Self:
        """Copies from each matrix the columns that its row of `indices` lists."""
        count, rows, _ = self.shape
        return self.take((np.arange(count)[:, None, None], np.arange(rows)[:, None], indices[:, None]))

    def diagonal(self) -> Self:
        """Returns each matrix's diagonal as a matrix of one row."""
        index = np.arange(self.shape[1])[None]
        return self.take((slice(None), index, index))

    # Sums

    def _term(self, part: int, exponent: int, weights: Weights) -> Term:
        """Describes the real or the imaginary part as a term of a sum whose ulp is 2**exponent."""
        sign = 0 if part >= len(self.parts) else -1 if part and self.adjoint else 1
        below, on, above = (sign * weight for weight in weights)
        # Shifting down by more than the width changes nothing more.
        shift = max(self.exponent - exponent, -32 * self.parts[0].dtype.words)
        return Term(self.parts[part * abs(sign)], self.strides, shift, (below, on, above))

    def weighted(
        self, weights: Weights, other: "Dyadic | None" = None, others: Weights = (1, 1, 1)
    ) -> "Dyadic":
        """Multiplies the entries below, on and above the diagonal by three weights, each 0, 1, -1 or 2.

        If there is an `other`, it is weighted by `others` in the same way, and added. So (0, 1, 1) takes the
        upper triangle, and (0, 1, 0) with a scalar makes a multiple of I.
        """
        pairs = [(self, weights), (other, others)] if other else [(self, weights)]
        shape = np.broadcast_shapes(*(x.shape for x, _ in pairs))
        exponent = min(x.exponent for x, _ in pairs)
        bits = max(max(x.log_max for x, _ in pairs) - exponent, 0) + 4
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

    def identity_minus(self) -> "Dyadic":
        """Returns I - self."""
        return self.weighted((-1, -1, -1), self.scalar(1), (0, 1, 0))

    def plain(self) -> "Dyadic":
        """Returns the same matrices with any pending conjugate transpose carried out."""
        return self.weighted((1, 1, 1)) if self.adjoint else self

    def conjugate(self) -> "Dyadic":
        if not self.is_complex:
            return self
        return self.real.scaled(1) - self

    def floor(self, exponent: int) -> "Dyadic":
        """Rounds the real and imaginary part of each entry down to a multiple of 2**exponent."""
        x, bits = self.plain() if self.is_complex else self, max(self.log_max - exponent, 0) + 2
        form = working_form(self.device, self.shape, bits)
        terms = (x._term(part, exponent, (1, 1, 1)) for part in range(len(x.parts)))
        return Dyadic(tuple(_entries.combine(form, self.shape, bits, term) for term in terms), exponent)

    def truncated(self, accuracy: int) -> "Dyadic":
        """Drops the low bits that this accuracy does not need, if that makes the storage narrower."""
        exponent = -accuracy - _log_norm_ratio(self.shape, len(self.parts))
        saves = integer_format(self.bits + 1 - exponent + self.exponent).bits < integer_format(self.bits).bits
        return self.floor(exponent) if saves else self

    # Products

    def _product(self, other: "Dyadic", accuracy: int | None, entrywise: bool) -> "Dyadic":
        """Multiplies, after truncating both factors. Each truncation takes a quarter of the allowed error."""
        a, b, parts = self, other, max(len(self.parts), len(other.parts))
        shape = np.broadcast_shapes(a.shape, b.shape) if entrywise else (*a.shape[:2], b.shape[2])
        low = 0
        if accuracy is not None and a.bits and b.bits:
            repeats = _log_norm_ratio(shape, 1) if entrywise else 0  # an entry of a factor may serve many
            a = a.truncated(accuracy + 2 + repeats + (b.log_max + 1 if entrywise else b.log_norm))
            if a.bits:
                b = b.truncated(accuracy + 2 + repeats + (a.log_max + 1 if entrywise else a.log_norm))
            low = max(0, -accuracy - 2 - _log_norm_ratio(shape, parts) - a.exponent - b.exponent) // 32
        if not (a.bits and b.bits):
            return Dyadic.from_floats(self.device, np.zeros(shape, complex if parts > 1 else float), -SLACK)
        factors = [_products.Matrices(x.parts, x.bits, x.strides, x.shape, x.adjoint) for x in (a, b)]
        return Dyadic(
            _products.multiply(factors[0], factors[1], shape, low, entrywise),
            a.exponent + b.exponent + 32 * low,
        )

    def times(self, other: "Dyadic", accuracy: int | None = None) -> "Dyadic":
        """Returns the matrix product."""
        return self._product(other, accuracy, entrywise=False)

    def entrywise(self, other: "Dyadic", accuracy: int | None = None) -> "Dyadic":
        """Returns the entrywise product, with broadcasting."""
        return self._product(other, accuracy, entrywise=True)

    # Reading

    def frexp(self) -> tuple[Floats, Exponents]:
        """Downloads the entries as float mantissas and separate exponents, so that none overflows.

        The larger part of a mantissa is from 1/2 to 1 in magnitude. Zero has the exponent LOG_ZERO.
        """
        pairs = [_entries.to_floating(part) for part in self.parts]
        values, exponents = pairs[0][0] * 2.0**-63, pairs[0][1]
        if self.is_complex:
            exponents = np.maximum(exponents, pairs[1][1])
            real, imag = (np.ldexp(mantissas * 2.0**-63, own - exponents) for mantissas, own in pairs)
            values = real + 1j * imag
        exponents = np.where(values != 0, exponents + (self.exponent + 63), np.int32(LOG_ZERO))
        return (values.conj().mT, exponents.mT) if self.adjoint else (values, exponents)

    def floats(self) -> Floats:
        """Downloads the entries as floats, within the range that `ldexp` allows."""
        return ldexp(*self.frexp())

    def integers(self) -> list[Objects]:
        """Downloads the integers of the real and any imaginary part, as arrays of Python ints."""
        raws = (_transfer.valid_raws(part) for part in self.plain().parts)
        return [np.array(part, object).reshape(self.shape) for part in raws]

    def stored(self, fmt: Format, shape: Shape) -> tuple[Storage, ...]:
        """Copies the parts into a format with enough fraction bits, and marks entries that overflow it."""
        form, bits = _storage.form_of(self.device, shape, fmt), max(self.log_max + fmt.frac_bits, 0) + 2
        terms = (self._term(part, -fmt.frac_bits, (1, 1, 1)) for part in range(len(self.parts)))
        return tuple(
            in_form(_entries.combine(strided_form(form), self.shape, bits, term), form) for term in terms
        )


def ldexp(values: Floats, exponents: Exponents) -> Floats:
    """Returns values * 2**exponents, with the exponents clipped so that the results stay finite."""
    result: Floats = values * np.ldexp(1.0, np.clip(exponents, -1000, 200))
    return result
