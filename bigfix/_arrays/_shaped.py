"""The methods that real and complex arrays have in common."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from bigfix._memory import _encoding, _storage
from bigfix._memory._indexing import flat_indices
from bigfix._memory._storage import Shape, Storage
from bigfix._runtime._choice import Device, DeviceLike, choose
from bigfix._runtime._options import device_for
from bigfix._tracing import _tree
from bigfix._tracing._operand import Operand


def _in_place(function: str) -> Callable[..., Any]:
    def method(self: "Shaped", other: Any) -> Any:
        # Inside a fused function, `a += traced` rebinds the name.
        traced = any(
            isinstance(x, Operand) and not isinstance(x, Shaped) for x in _tree.leaves((self, other))
        )
        return self._apply(function, self, other, out=None if traced else self)

    return method


def _public(function: str) -> Callable[..., Any]:
    """The public function of that name, as a method. Those functions are built on the arrays."""

    def method(*args: Any, **kwargs: Any) -> Any:
        import bigfix

        return getattr(bigfix, function)(*args, **kwargs)

    return method


class Shaped(Operand):
    @property
    def _storages(self) -> tuple[Storage, ...]:
        """One for a real array, and two for a complex one."""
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
        return sum(storage.nbytes for storage in self._storages)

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
        """A copy of the selected elements."""
        index = flat_indices(self.shape, key)[0]
        return self._mapped(lambda storage: _storage.gather(storage, index))

    def __setitem__(self, key: Any, values: Any) -> None:
        index, may_repeat = flat_indices(self.shape, key)
        sources = [_storage.clone(s) if s in self._storages else s for s in self._stored(values)]
        shape = sources[0].shape
        while len(shape) > index.ndim and shape[0] == 1:
            shape = shape[1:]
        try:
            source_index = np.broadcast_to(np.arange(sources[0].size).reshape(shape), index.shape)
        except ValueError:
            raise ValueError(
                f"cannot assign shape {sources[0].shape} to a selection of shape {index.shape}"
            ) from None
        if may_repeat:  # the last one wins, as in NumPy; two writers at once would mix their words
            index, last = np.unique(index.ravel()[::-1], return_index=True)
            source_index = source_index.ravel()[::-1][last]
        for target, source in zip(self._storages, sources, strict=True):
            _storage.scatter(target, index, source, source_index)

    def _stored(self, values: Any) -> tuple[Storage, ...]:
        """Any values in the format of this array, and on its device."""
        raise NotImplementedError

    def copy(self) -> Self:
        return self._mapped(_storage.clone)

    __copy__ = copy

    def __deepcopy__(self, memo: Any) -> Self:
        return self.copy()

    def to_device(self, device: DeviceLike) -> Self:
        """A copy on another device, marks included."""
        return self._mapped(lambda storage: _storage.moved(storage, choose(device)))

    def __getstate__(self) -> bytes:
        return b"".join(_encoding.encode(self._storages))

    def __setstate__(self, state: bytes) -> None:
        self._adopt(*_encoding.decode(io.BytesIO(state), device_for(None), "the pickled array"))

    def reshape(self, *shape: Any) -> Self:
        """A copy with the same elements in another shape, in C order. One length may be -1."""
        target = _storage.skeleton(self.shape).reshape(*shape).shape
        return self.copy()._viewed(target)

    def ravel(self) -> Self:
        """A copy with one axis."""
        return self.reshape(self.size)

    flatten = ravel

    def _rearranged(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Self:
        """What a NumPy function that only moves elements would make of this array."""
        index = np.asarray(
            function(np.arange(self.size, dtype=np.uint32).reshape(self.shape), *args, **kwargs)
        )
        return self._mapped(lambda storage: _storage.gather(storage, index))

    def transpose(self, *axes: Any) -> Self:
        """A copy with the axes in reverse, or in the given order."""
        return self._rearranged(np.ndarray.transpose, *axes)

    @property
    def T(self) -> Self:
        return self.transpose()

    sum, mean, min, max, dot = map(_public, ("sum", "mean", "min", "max", "dot"))
    __matmul__ = _public("matmul")

    def __rmatmul__(self, other: Any) -> Any:
        return _public("matmul")(other, self)

    __iadd__, __isub__, __imul__ = _in_place("add"), _in_place("subtract"), _in_place("multiply")
    __itruediv__, __ifloordiv__ = _in_place("divide"), _in_place("floor_divide")
    __imod__, __ipow__ = _in_place("remainder"), _in_place("power")
    __ilshift__, __irshift__ = _in_place("left_shift"), _in_place("right_shift")
    __iand__, __ior__, __ixor__ = _in_place("bitwise_and"), _in_place("bitwise_or"), _in_place("bitwise_xor")


def require_array(value: Any, function: str) -> None:
    if any(isinstance(leaf, Operand) and not isinstance(leaf, Shaped) for leaf in _tree.leaves(value)):
        raise TypeError(f"{function} is not elementwise, so it cannot be used inside a fused function")
    if not isinstance(value, Shaped):
        raise TypeError(f"{function} takes a bigfix array, not {type(value).__name__}")
