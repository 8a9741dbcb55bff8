"""Converts real and complex arrays to the values of Python, NumPy, mpmath and SymPy."""

import sys
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bigfix._memory import _transfer
from bigfix._numbers import _decimals
from bigfix._numbers._reading_out import precise, scaled_of
from bigfix._numbers._values import HostValue

from ._shaped import Shaped

Nested: TypeAlias = Any  # lists of values, nested as deep as the array has axes; for a 0-d array, the value

_MPMATH_CONVERSIONS = "__new__", "__init__", "__call__", "__setitem__"


class Readable(Shaped):
    """An array that other libraries can read through their own protocols."""

    def _as_numpy(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        raise NotImplementedError

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Returns exact Fractions or mpcs, or each value rounded once to the dtype that is asked for."""
        if copy is False:
            raise ValueError("a bigfix array lives on its device, so NumPy can only have a copy")
        return self._as_numpy(self.dtype if dtype is None else np.dtype(dtype))

    def tolist(self) -> Nested:
        """Returns the exact values as nested lists.

        Returns
        -------
        list
            Values of type Fraction, or of int, bool or gmpy2.mpc for such arrays. A 0-d array gives its
            value.

        Raises
        ------
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.complex_array(["3+4j"], bits=96).tolist() == [3 + 4j]
        True
        """
        return np.asarray(self).tolist()

    def item(self, *index: SupportsIndex | tuple[SupportsIndex, ...]) -> HostValue:
        """Returns one exact value, of the type that `tolist` gives.

        Parameters
        ----------
        *index : int or tuple of int, optional
            A flat index, or an index for each axis. An array of one element needs none.

        Returns
        -------
        Fraction, int, bool or gmpy2.mpc
            The value.

        Raises
        ------
        ValueError
            If there is no index and the array is not a single value.
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.array(["0.25", 2], bits=96).item(0)
        Fraction(1, 4)
        """
        if len(index) == 1 and not isinstance(index[0], tuple):
            one = self.flat[index[0]]
        else:
            one = self[index[0] if len(index) == 1 else index] if index else self
        one._require_one_value()
        return one._viewed(()).tolist()

    def _require_one_value(self, hint: str = "") -> None:
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} is not a single value{hint}")

    def _only_raws(self, hint: str = "") -> list[int]:
        """Returns the raw integer of each part of the only element."""
        self._require_one_value(hint)
        return [_transfer.valid_raws(storage)[0] for storage in self._storages]

    def __bool__(self) -> bool:
        return any(self._only_raws("; write a.any() or a.all()"))

    def __format__(self, spec: str) -> str:
        if not spec:
            return str(self)
        if self.size != 1:
            raise TypeError(
                f"a format spec takes a single value, not shape {self.shape}; see numpy.set_printoptions"
            )
        return _decimals.formatted(self._only_raws(), precise(self._dtype), spec)

    def _require_mpmath_conversion(self) -> None:
        """Hides an attribute from all but mpmath's functions and constructors.

        Its operators look for the same ones. If they found them, `mpf(2) * x` would be rounded to mpmath's
        precision, and not be left to bigfix. Only the callers tell the two apart.
        """
        callers: list[str] = []
        frame = sys._getframe(2)
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("mpmath."):
            callers.append(frame.f_code.co_name)
            frame = frame.f_back
        in_operator = any(name.startswith("__") and name not in _MPMATH_CONVERSIONS for name in callers)
        if in_operator or not callers or self.size != 1:
            raise AttributeError("this is only for mpmath, when it converts a single value")

    def _mpmath_tuples(self) -> tuple[HostValue, ...]:
        exact = sys.modules["mpmath"].libmp.from_man_exp
        return tuple(exact(*scaled_of(raw, self._dtype)) for raw in self._only_raws())

    @property
    def _mpmath_(self) -> HostValue:
        self._require_mpmath_conversion()
        context, parts = sys.modules["mpmath"].mp, self._mpmath_tuples()
        return lambda prec, rounding: context.make_mpc(parts) if parts[1:] else context.make_mpf(*parts)

    def _sympy_(self) -> HostValue:
        """Returns the only value as a SymPy Integer, or as a Float with as many bits as the format."""
        if self.size != 1:
            return super()._sympy_()
        sympy, fmt = sys.modules["sympy"], precise(self._dtype)
        real, *imaginary = (
            sympy.Float(sympy.Integer(mantissa), precision=fmt.bits) * sympy.Float(2) ** exponent
            if fmt.frac_bits
            else sympy.Integer(mantissa)
            for mantissa, exponent in (scaled_of(raw, fmt) for raw in self._only_raws())
        )
        return real + sympy.I * imaginary[0] if imaginary else real
