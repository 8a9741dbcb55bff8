"""The methods that real and complex arrays have in common."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from bigfix._memory import _encoding, _move, _selection, _storage, _transfer, _views
from bigfix._memory._selection import Selection, Strided
from bigfix._memory._storage import Shape, Storage
from bigfix._memory._unpickled import unpickled
from bigfix._numbers._types import BOOL, ElementType
from bigfix._ops import _lookup
from bigfix._runtime._choice import Device, DeviceLike, choose
from bigfix._tracing import _tree
from bigfix._tracing._operand import FUNCTIONS, IN_PLACE, Operand, Stored, is_operand
from bigfix._tracing._trace import active_trace

from ._flat import Flat


def _in_place(function: str) -> Callable[..., Any]:
    def method(self: "Shaped", other: Any) -> Any:
        if not is_operand(other):
            return NotImplemented
        out = None if self._is_scalar else self
        if out is not None and _holds_traced(other):
            raise TypeError(
                "a fused function cannot write a traced value to an array; write x = x + y for x += y"
            )
        if function == "multiply" and other is self:
            return FUNCTIONS["square"](self, out=out)
        return FUNCTIONS[function](self, other, out=out)

    return method


def _holds_traced(value: Any) -> bool:
    return any(isinstance(leaf, Operand) and not isinstance(leaf, Shaped) for leaf in _tree.leaves(value))


def _reducing(function: str) -> Callable[..., Any]:
    """A method that also takes NumPy's defaults for `dtype` and `out`."""

    def method(*args: Any, **kwargs: Any) -> Any:
        given = {
            key: value for key, value in kwargs.items() if value is not None or key not in ("dtype", "out")
        }
        return FUNCTIONS[function](*args, **given)

    return method


class Shaped(Operand):
    _base: "Shaped | None" = None
    _writeable = True

    @property
    def _views(self) -> tuple[Storage, ...]:
        """Its elements where they lie: one storage for a real array, and two for a complex one."""
        raise NotImplementedError

    @property
    def _storages(self) -> tuple[Storage, ...]:
        """The same in buffers of their own, for reading. For a view, these are new copies."""
        return tuple(map(_move.dense, self._views))

    @property
    def _type(self) -> ElementType:
        raise NotImplementedError

    @classmethod
    def _of(cls, *storages: Storage) -> Self:
        array = cls.__new__(cls)
        array._adopt(*storages)
        return array

    def _adopt(self, *storages: Storage) -> None:
        raise NotImplementedError

    def _mapped(self, function: Callable[[Storage], Storage]) -> Self:
        return self._of(*map(function, self._storages))

    @property
    def _selection(self) -> Strided:
        return _views.selection_of(self._views[0].form)

    @property
    def _is_scalar(self) -> bool:
        return self._base is None and not self.shape

    def _gathered(self, selection: Selection) -> Self:
        return self._of(*[_move.gather(storage, selection) for storage in self._views])

    def _as_view_of(self, other: "Shaped", writeable: bool = True) -> Self:
        self._base = other if other._base is None else other._base
        self._writeable = writeable and other._writeable
        return self

    def _through(self, selection: Strided, writeable: bool = True) -> Self:
        """A view. As in NumPy, that of a scalar is one of a copy."""
        if self._is_scalar:
            owner = self.copy()
            if not selection.shape:
                return owner
        else:
            owner = self
        return self._of(*[_views.view(x, selection) for x in owner._views])._as_view_of(owner, writeable)

    def _require_writeable(self) -> None:
        if not self._writeable:
            raise ValueError("this view is read-only, as it is in NumPy; .copy() gives an array to write to")

    def _viewed(self, shape: Sequence[int]) -> Self:
        """In another shape, for reading. It may share memory with this array, and yet has no base."""
        return self._mapped(lambda storage: _storage.viewed(storage, tuple(shape)))

    @property
    def shape(self) -> Shape:
        return self._views[0].shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The device memory that the array takes, or that a copy of a view would."""
        return sum(_storage.form_of(x.device, x.shape, x.dtype, x.form.layout).nbytes for x in self._views)

    @property
    def base(self) -> Any:
        """The array that owns the memory of this view, or None."""
        return self._base

    @property
    def flat(self) -> Flat:
        return Flat(self)

    @flat.setter
    def flat(self, values: Any) -> None:
        Flat(self)[:] = values

    @property
    def device(self) -> Device:
        return self._views[0].device

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Self:
        """A view, a scalar or a copy, as in NumPy. In a fused function, the index can be a traced int64."""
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

    def __setitem__(self, key: Any, values: Any) -> None:
        if active_trace.get() and _holds_traced((key, values)):
            raise TypeError(
                "a fused function cannot write a traced value or index to an array; return the value"
            )
        self._require_writeable()
        masked = isinstance(key, Stored) and key._dtype is BOOL
        masked = masked and (key._view.shape, key._view.device) == (self.shape, self.device)
        selection = None if masked else _selection.select(self._selection, key)
        alike = isinstance(values, Shaped) and (values._type, values.device) == (self._type, self.device)
        sources = values._views if alike else self._stored(values)
        if masked and sources[0].size == 1:  # the mask can stay on the device
            _transfer.refuse_marked(_transfer.read_marks(key._storage), BOOL, self.shape)
            FUNCTIONS["where"](key, self._of(*sources)._viewed(()), self, out=self)
        else:
            self._assign(selection or _selection.select(self._selection, key), sources)

    def _assign(self, selection: Selection, sources: Sequence[Storage]) -> None:
        shared = [any(source.buffer is own.buffer for own in self._views) for source in sources]
        if all(shared) and isinstance(selection, Strided):
            pairs = zip(self._views, sources, strict=True)
            if all(_views.coincide(_views.view(own, selection), source) for own, source in pairs):
                return  # as at the end of `a[1:] += 1`
        sources = [_move.copy_of(x) if copied else x for x, copied in zip(sources, shared, strict=True)]
        for target, source in zip(self._views, sources, strict=True):
            _move.assign(target, selection, source)

    def fill(self, value: Any) -> None:
        self[...] = value

    def _stored(self, values: Any) -> tuple[Storage, ...]:
        """Any values in the format of this array, and on its device."""
        raise NotImplementedError

    def _axes_in(self, order: str) -> list[int]:
        """From the slowest to the fastest, in one of NumPy's orders."""
        if order not in ("C", "F", "A", "K"):
            raise ValueError(f"order must be 'C', 'F', 'A' or 'K', not {order!r}")
        axes, (shape, first, steps) = list(range(self.ndim)), self._selection
        if order == "A" and not self._selection.contiguous:
            order = "F" if Strided(shape[::-1], first, steps[::-1]).contiguous else "C"
        if order == "K":
            return self._selection.axes_by_step()
        return axes[::-1] if order == "F" else axes

    def copy(self, order: str = "C") -> Self:
        """Whatever the order, a copy is laid out as for "C"."""
        self._axes_in(order)
        return self._of(*map(_move.copy_of, self._views))

    __copy__ = copy

    def __deepcopy__(self, memo: Any) -> Self:
        return self.copy()

    def to_device(self, device: DeviceLike) -> Self:
        """A copy on another device, marks included."""
        return self._mapped(lambda storage: _transfer.copy_to(choose(device), storage))

    def __getstate__(self) -> bytes:
        return b"".join(_encoding.encode(self._type, self._storages))

    def __setstate__(self, state: bytes) -> None:
        self._adopt(*map(unpickled, _encoding.decode(io.BytesIO(state), "the pickled array")[1]))

    def reshape(self, *shape: Any, order: str = "C") -> Self:
        """The same elements in another shape, as a view where that is possible. One length may be -1."""
        target = _storage.skeleton(self.shape).reshape(*shape, order=order).shape  # type: ignore[call-overload]
        if order == "F" or self._axes_in(order) != list(range(self.ndim)):
            return self.T.reshape(target[::-1]).T
        selection = self._selection.reshaped(target)
        return self._through(selection) if selection else self.copy()._viewed(target)

    def ravel(self, order: str = "C") -> Self:
        """The elements along one axis: a view if they are contiguous, and else a copy."""
        ordered = self.transpose(self._axes_in(order))
        return ordered.reshape(self.size) if ordered._selection.contiguous else ordered.flatten()

    def flatten(self, order: str = "C") -> Self:
        """A copy with one axis."""
        return self.transpose(self._axes_in(order)).copy()._viewed((self.size,))

    def transpose(self, *axes: Any) -> Self:
        """A view with the axes in reverse, or in the given order."""
        return self._through(_selection.by_view(self._selection, lambda model: model.transpose(*axes)))

    @property
    def T(self) -> Self:
        return self.transpose()

    @property
    def mT(self) -> Self:
        return self.swapaxes(-2, -1)

    def swapaxes(self, axis1: int, axis2: int) -> Self:
        return self._through(_selection.by_view(self._selection, lambda model: model.swapaxes(axis1, axis2)))

    def squeeze(self, axis: Any = None) -> Self:
        return self._through(_selection.by_view(self._selection, lambda model: model.squeeze(axis)))

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Self:
        """A read-only view."""
        selection = _selection.by_view(self._selection, lambda model: model.diagonal(offset, axis1, axis2))
        return self._through(selection, writeable=False)

    sum, mean, min, max, dot = map(_reducing, ("sum", "mean", "min", "max", "dot"))
    prod, cumsum, cumprod, trace = map(_reducing, ("prod", "cumsum", "cumprod", "trace"))
    argmin, argmax, argsort, searchsorted = map(_reducing, ("argmin", "argmax", "argsort", "searchsorted"))

    def __matmul__(self, other: Any) -> Any:
        return FUNCTIONS["matmul"](self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return FUNCTIONS["matmul"](other, self)

    def __imatmul__(self, other: Any) -> Self:
        if (product := self @ other).shape != self.shape:
            raise ValueError(
                f"the result has shape {product.shape}, but it is to be stored in shape {self.shape}"
            )
        FUNCTIONS["positive"](product, out=self)
        return self


for _name, _function in IN_PLACE.items():
    setattr(Shaped, f"__i{_name}__", _in_place(_function))


def require_array(value: Any, function: str) -> None:
    """`function` is named with its module, or is one of bigfix's."""
    function = function if "." in function else f"bigfix.{function}"
    if _holds_traced(value):
        raise TypeError(f"{function} is not elementwise, so it cannot be used inside a fused function")
    if not isinstance(value, Shaped):
        raise TypeError(
            f"{function} takes a bigfix array, not {type(value).__name__}; bigfix.array makes one"
        )
