"""The array: indexing, and getting values back to the host."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _convert, _storage
from ._choice import Device, DeviceLike, choose
from ._format import BOOL, INT64, Dtype, Format, integer_format
from ._indexing import flat_indices
from ._operand import Operand
from ._repr import describe
from ._storage import Shape, Storage


def _in_place(function: str) -> Callable[..., Any]:
    def method(self: "Array", other: Any) -> Any:
        # Inside a fused function, `a += traced` rebinds the name.
        traced = isinstance(other, Operand) and not isinstance(other, Array)
        return self._apply(function, self, other, out=None if traced else self)

    return method


class Array(Operand):
    """An array of fixed-point numbers, int64s or bools that lives on an OpenCL device.

    Make one with `bigfix.array`, `from_raw`, `from_words`, `from_ints`, `zeros` and their like.
    """

    _storage: Storage

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("make an array with bigfix.array(values, bits=...)")

    @classmethod
    def _of(cls, storage: Storage) -> Self:
        array = cls.__new__(cls)
        array._storage = storage
        return array

    @property
    def _dtype(self) -> Dtype:
        return self._storage.dtype

    def _apply(self, function: str, *operands: Any, **out: Any) -> Any:
        from ._functions import apply

        return apply(function, operands, **out)

    __iadd__, __isub__, __imul__ = _in_place("add"), _in_place("subtract"), _in_place("multiply")
    __ilshift__, __irshift__ = _in_place("left_shift"), _in_place("right_shift")
    __iand__, __ior__, __ixor__ = _in_place("bitwise_and"), _in_place("bitwise_or"), _in_place("bitwise_xor")

    @property
    def shape(self) -> Shape:
        return self._storage.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self._storage.size

    @property
    def nbytes(self) -> int:
        """The device memory that the array takes."""
        return self._storage.nbytes

    @property
    def device(self) -> Device:
        return self._storage.device

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Array"]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> "Array":
        """A copy of the selected elements."""
        return Array._of(_storage.gather(self._storage, flat_indices(self.shape, key)[0]))

    def __setitem__(self, key: Any, values: Any) -> None:
        from ._create import stored_as

        index, may_repeat = flat_indices(self.shape, key)
        source = stored_as(values, self._dtype, self.device)
        shape = source.shape
        while len(shape) > index.ndim and shape[0] == 1:
            shape = shape[1:]
        try:
            source_index = np.broadcast_to(np.arange(source.size).reshape(shape), index.shape)
        except ValueError:
            raise ValueError(
                f"cannot assign shape {source.shape} to a selection of shape {index.shape}"
            ) from None
        if may_repeat:  # the last one wins, as in NumPy; two writers at once would mix their words
            index, last = np.unique(index.ravel()[::-1], return_index=True)
            source_index = source_index.ravel()[::-1][last]
        if source is self._storage:
            source = _storage.clone(source)
        _storage.scatter(self._storage, index, source, source_index)

    def copy(self) -> "Array":
        return Array._of(_storage.clone(self._storage))

    __copy__ = copy

    def __deepcopy__(self, memo: Any) -> "Array":
        return self.copy()

    def to_device(self, device: DeviceLike) -> "Array":
        """A copy on another device, marks included."""
        moved = _storage.upload(choose(device), _storage.download(self._storage), self._dtype)
        _storage.write_marks(moved, _storage.read_marks(self._storage))
        return Array._of(moved)

    def to_words(self) -> NDArray[np.uint32]:
        """The raw integers as uint32[..., bits // 32]: two's complement, low word first."""
        return _storage.download_valid(self._storage)

    def _converted(self, convert: Callable[[int, Format], Any]) -> _convert.Objects:
        fmt = self._dtype if isinstance(self._dtype, Format) else integer_format(64)
        raws = _convert.shaped(_convert.word_raws(self.to_words()), self.shape)
        return _convert.shaped(_convert.each(lambda raw: convert(raw, fmt), raws), self.shape)

    def to_raw(self) -> Any:
        """The values times 2**frac_bits, as nested lists of int."""
        raws = _convert.word_raws(self.to_words())
        return raws if self.ndim == 1 else _convert.shaped(raws, self.shape).tolist()

    def to_ints(self) -> Any:
        """The values as nested lists of int. One with a fraction raises ValueError."""
        if isinstance(self._dtype, Format) and self.frac_bits:
            return self._converted(_convert.to_int).tolist()
        return self.to_raw()

    def to_fractions(self) -> Any:
        """The exact values, as nested lists of Fraction."""
        return self._converted(_convert.to_fraction).tolist()

    def to_mpfr(self) -> Any:
        """The exact values, as nested lists of gmpy2.mpfr with a precision of `bits`."""
        return self._converted(_convert.to_mpfr).tolist()

    def to_strings(self) -> Any:
        """Nested lists of decimal strings, which read back as the same values in the same format."""
        return self._converted(_convert.to_text).tolist()

    def to_numpy(self) -> NDArray[Any]:
        """The nearest float64s. Comparisons give bool, and counters int64."""
        if self._dtype is BOOL:
            return self.to_words()[..., 0].astype(bool)
        if self._dtype is INT64:
            return self.to_words().view("<i8")[..., 0]
        return self._converted(_convert.to_float).astype(np.float64)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Fixed-point values come as exact Fractions, unless a dtype asks for something else."""
        if copy is False:
            raise ValueError("a bigfix array lives on its device, so NumPy can only have a copy")
        if isinstance(self._dtype, Format) and (dtype is None or np.dtype(dtype).kind not in "fc"):
            return np.asarray(self._converted(_convert.to_fraction), dtype)
        return np.asarray(self.to_numpy(), dtype)

    def _only_value(self, hint: str = "") -> Fraction:
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} is not a single value{hint}")
        value: Fraction = self._converted(_convert.to_fraction).item()
        return value

    def __bool__(self) -> bool:
        return bool(self._only_value("; write np.asarray(a).any() or .all()"))

    def __int__(self) -> int:
        return int(self._only_value())

    def __float__(self) -> float:
        return float(self._only_value())

    def __repr__(self) -> str:
        return describe(self._storage)
