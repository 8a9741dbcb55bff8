"""The methods that real and complex arrays have in common."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from bigfix._memory import _encoding, _move, _selection, _storage, _transfer
from bigfix._memory._selection import Selection
from bigfix._memory._storage import Shape, Storage
from bigfix._memory._unpickled import unpickled
from bigfix._numbers._types import BOOL, ElementType
from bigfix._ops import _lookup
from bigfix._runtime._choice import Device, DeviceLike, choose
from bigfix._tracing import _tree
from bigfix._tracing._operand import FUNCTIONS, Operand, Stored, as_method, is_operand
from bigfix._tracing._trace import active_trace

from . import _lost_writes


def _in_place(function: str) -> Callable[..., Any]:
    def method(self: "Shaped", other: Any) -> Any:
        if not is_operand(other):
            return NotImplemented
        # Inside a fused function, `a += traced` rebinds the name.
        out = None if _holds_traced(other) else self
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


def _is_fortran(order: str) -> bool:
    """The orders that keep an array's own are C, since that is how its elements are counted."""
    if order not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be 'C', 'F', 'A' or 'K', not {order!r}")
    return order == "F"


class Shaped(Operand):
    _copied_at: _lost_writes.Origin | None = None  # if it is a copy where NumPy would give a view

    @property
    def _storages(self) -> tuple[Storage, ...]:
        """One for a real array, and two for a complex one."""
        raise NotImplementedError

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

    def _selected(self, selection: Selection) -> Self:
        return self._of(*[_move.gather(storage, selection) for storage in self._storages])._as_copy()

    def _as_copy(self) -> Self:
        self._copied_at = _lost_writes.origin()
        return self

    def _note_write(self) -> None:
        _lost_writes.warn_if_lost(self._copied_at)

    def _viewed(self, shape: Sequence[int]) -> Self:
        return self._mapped(lambda storage: _storage.viewed(storage, tuple(shape)))

    @property
    def shape(self) -> Shape:
        return self._storages[0].shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The device memory that the array takes."""
        return sum(storage.form.nbytes for storage in self._storages)

    @property
    def device(self) -> Device:
        return self._storages[0].device

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Self:
        """A copy of the selected elements. In a fused function, the index can be a traced int64."""
        if (trace := active_trace.get()) and _holds_traced(key):
            entry: Self = _lookup.lookup(trace, self, key)
            return entry
        return self._selected(_selection.select(self.shape, key))

    def __setitem__(self, key: Any, values: Any) -> None:
        if active_trace.get() and _holds_traced((key, values)):
            raise TypeError(
                "a fused function cannot write a traced value or index to an array; return the value"
            )
        self._note_write()
        masked = isinstance(key, Stored) and key._dtype is BOOL
        masked = masked and (key._storage.shape, key._storage.device) == (self.shape, self.device)
        selection = None if masked else _selection.select(self.shape, key)
        sources = [_storage.clone(s) if s in self._storages else s for s in self._stored(values)]
        if masked and sources[0].size == 1:  # the mask can stay on the device
            _transfer.refuse_marked(_transfer.read_marks(key._storage), BOOL, self.shape)
            FUNCTIONS["where"](key, self._of(*sources)._viewed(()), self, out=self._viewed(self.shape))
            return
        selection = selection or _selection.select(self.shape, key)
        for target, source in zip(self._storages, sources, strict=True):
            _move.assign(target, selection, source)

    def _stored(self, values: Any) -> tuple[Storage, ...]:
        """Any values in the format of this array, and on its device."""
        raise NotImplementedError

    def copy(self, order: str = "C") -> Self:
        _is_fortran(order)
        return self._mapped(_storage.clone)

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
        """A copy with the same elements in another shape. One length may be -1."""
        target = _storage.skeleton(self.shape).reshape(*shape).shape
        return (
            self.T._viewed(target[::-1]).T if _is_fortran(order) else self.copy()._viewed(target)._as_copy()
        )

    def ravel(self, order: str = "C") -> Self:
        """A copy with one axis."""
        return self.reshape(self.size, order=order)

    flatten = ravel

    def transpose(self, *axes: Any) -> Self:
        """A copy with the axes in reverse, or in the given order."""
        return self._selected(_selection.by_view(self.shape, lambda model: model.transpose(*axes)))

    @property
    def T(self) -> Self:
        return self.transpose()

    sum, mean, min, max, dot = map(_reducing, ("sum", "mean", "min", "max", "dot"))
    prod, cumsum, cumprod, trace = map(_reducing, ("prod", "cumsum", "cumprod", "trace"))
    argmin, argmax, argsort, searchsorted = map(_reducing, ("argmin", "argmax", "argsort", "searchsorted"))
    __matmul__ = as_method("matmul")

    def __rmatmul__(self, other: Any) -> Any:
        return FUNCTIONS["matmul"](other, self)

    __iadd__, __isub__, __imul__ = _in_place("add"), _in_place("subtract"), _in_place("multiply")
    __itruediv__, __ifloordiv__ = _in_place("divide"), _in_place("floor_divide")
    __imod__, __ipow__ = _in_place("remainder"), _in_place("power")
    __ilshift__, __irshift__ = _in_place("left_shift"), _in_place("right_shift")
    __iand__, __ior__, __ixor__ = _in_place("bitwise_and"), _in_place("bitwise_or"), _in_place("bitwise_xor")


def require_array(value: Any, function: str) -> None:
    """`function` is named with its module, or is one of bigfix's."""
    function = function if "." in function else f"bigfix.{function}"
    if _holds_traced(value):
        raise TypeError(f"{function} is not elementwise, so it cannot be used inside a fused function")
    if not isinstance(value, Shaped):
        raise TypeError(
            f"{function} takes a bigfix array, not {type(value).__name__}; bigfix.array makes one"
        )
