"""Indexing, assignment, updates in place and pickling, which real and complex arrays have in common."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Self, TypeVar

import bigfix  # whose functions are built on this module, and so are looked up only when they are called
from bigfix._memory import _encoding, _selection, _transfer
from bigfix._memory._selection import Strided
from bigfix._memory._unpickled import unpickled
from bigfix._numbers._types import BOOL
from bigfix._ops import _lookup
from bigfix._runtime._choice import DeviceLike, choose
from bigfix._tracing import _tree
from bigfix._tracing._operand import Operand, Stored
from bigfix._tracing._operand_types import ArrayLike, is_operand
from bigfix._tracing._operators import Function
from bigfix._tracing._trace import active_trace

from ._flat import Flat
from ._viewable import Viewable


def _holds_traced(value: object) -> bool:
    return any(isinstance(leaf, Operand) and not isinstance(leaf, Shaped) for leaf in _tree.leaves(value))


class Shaped(Viewable):
    """An array with NumPy's indexing and assignment. It is the base of both `Array` and `Complex`."""

    @property
    def flat(self) -> Flat[Self]:
        """The elements by their flat indices in C order, to read or to assign."""
        return Flat(self)

    @flat.setter
    def flat(self, values: ArrayLike) -> None:
        Flat(self)[:] = values

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: object) -> Self:
        """Returns a view, a scalar or a copy, as in NumPy. A fused function may index by a traced int64."""
        if (trace := active_trace.get()) and _holds_traced(key):
            entry: Self = _lookup.lookup(trace, self, key)
            return entry
        if key is Ellipsis:
            return self._of(*self._views)._as_view_of(self)
        selection = _selection.select(self._selection, key)
        if isinstance(selection, Strided) and (
            selection.shape or (isinstance(key, tuple) and any(x is ... for x in key))
        ):
            return self._through(selection)
        return self._gathered(selection)

    def __setitem__(self, key: object, values: ArrayLike) -> None:
        if active_trace.get() and _holds_traced((key, values)):
            raise TypeError(
                "a fused function cannot write a traced value or index to an array; return the value"
            )
        self._require_writeable()
        mask = self._own_mask(key)
        selection = None if mask is not None else _selection.select(self._selection, key)
        if (
            isinstance(values, Shaped)
            and values._dtype is self._dtype
            and type(values) is type(self)
            and values.device is self.device
        ):
            sources = values._views
        else:
            sources = self._stored(values)
        if mask is not None and sources[0].size == 1:  # the mask can stay on the device
            _transfer.refuse_marked(_transfer.read_marks(mask._storage), BOOL, self.shape)
            where: Function = bigfix.where
            where(mask, self._of(*sources)._viewed(()), self, out=self)
        else:
            self._assign(selection or _selection.select(self._selection, key), sources)

    def _own_mask(self, key: object) -> Stored | None:
        """Returns the key if it is an array of bool with this array's shape and device."""
        if not isinstance(key, Stored) or key._dtype is not BOOL:
            return None
        return key if (key._view.shape, key._view.device) == (self.shape, self.device) else None

    def fill(self, value: ArrayLike) -> None:
        """Sets every element to a value, as `a[...] = value` does.

        Parameters
        ----------
        value : array_like
            The value, which is rounded to the array's format.

        Raises
        ------
        ValueError
            If the array is a read-only view.
        OverflowError
            If a host value is outside the range of the format.

        Examples
        --------
        >>> a = bf.zeros(2, bits=96)
        >>> a.fill("0.5")
        >>> a
        Array([0.5, 0.5], bits=96, int_bits=24)
        """
        self[...] = value

    def to_device(self, device: DeviceLike) -> Self:
        """Returns a copy on another device.

        Parameters
        ----------
        device : Device, int or {"cpu", "gpu"}
            The device for the copy.

        Returns
        -------
        Array or Complex
            The copy, with the same marks.

        Examples
        --------
        >>> a = bf.array([1, 2], bits=96)
        >>> a.to_device(a.device)
        Array([1.0, 2.0], bits=96, int_bits=24)
        """
        return self._mapped(lambda storage: _transfer.copy_to(choose(device), storage))

    def __getstate__(self) -> bytes:
        return b"".join(_encoding.encode(self._type, self._storages))

    def __setstate__(self, state: bytes) -> None:
        self._adopt(*map(unpickled, _encoding.decode(io.BytesIO(state), "the pickled array")[1]))

    def _update(self, function: Function, infix: Function, other: object) -> Self:
        """Writes the result to this array. A scalar is replaced instead, as an `np.float64` is."""
        if not is_operand(other):
            return self._apply(function, infix, self, other)  # which gives NotImplemented
        out = None if self._is_scalar else self
        if out is not None and not isinstance(other, Shaped) and _holds_traced(other):
            raise TypeError(
                "a fused function cannot write a traced value to an array; write x = x + y for x += y"
            )
        operands: tuple[object, ...] = self, other
        if function is bigfix.multiply and other is self:
            function, operands = bigfix.square, (self,)
        result: Self = function(*operands, out=out)
        return result

    def __imatmul__(self, other: ArrayLike) -> Self:
        if (product := bigfix.matmul(self._operand, other)).shape != self.shape:
            raise ValueError(
                f"the result has shape {product.shape}, but it is to be stored in shape {self.shape}"
            )
        bigfix._internal.positive(product, out=self)
        return self

    def __eq__(self, other: object) -> bigfix.Array:  # type: ignore[override]  # elementwise, as in NumPy
        mask: bigfix.Array = super().__eq__(other)
        return mask

    def __ne__(self, other: object) -> bigfix.Array:  # type: ignore[override]
        mask: bigfix.Array = super().__ne__(other)
        return mask

    def __abs__(self) -> bigfix.Array:
        return bigfix.absolute(self._operand)

    @property
    def _operand(self) -> bigfix.Array | bigfix.Complex:
        """The array itself, as one of the two classes that a type checker lets it pass to a function as."""
        assert isinstance(self, bigfix.Array | bigfix.Complex)
        return self


ArrayT = TypeVar("ArrayT", bound=Shaped)


def require_array(value: object, function: str) -> None:
    """Raises TypeError unless the value is a bigfix array.

    `function` is named in the message. It has its module in front, or else is one of bigfix's.
    """
    function = function if "." in function else f"bigfix.{function}"
    if _holds_traced(value):
        raise TypeError(f"{function} is not elementwise, so it cannot be used inside a fused function")
    if not isinstance(value, Shaped):
        raise TypeError(
            f"{function} takes a bigfix array, not {type(value).__name__}; bigfix.array makes one"
        )
