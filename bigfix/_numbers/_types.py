"""The element types: bool, int64, fixed-point formats, floats, and complex pairs of the last two.

Other modules do not ask which class a type has. They ask what they need to know, through the members of
`Dtype`: whether NumPy has the type, whether it has a precision of its own, what its sums are, and so on.
To add a kind of number, derive it from `Dtype`, give it a rank and a file code, and add its operations.

Types are interned: there is one object for each, so they compare and hash by identity.
"""

from enum import Enum
from functools import reduce
from typing import ClassVar, Self, TypeVar

from gmpy2 import mpz

from . import _convert, _float_values
from ._binary import BIAS, HEADER_BITS
from ._sizes import GROUP_BITS, LIMB_BITS, round_up, whole_number, within_limit
from ._values import HostValue

NEEDS_A_FRACTION = (
    "an array of integers has no room for one. Convert it with .astype(floating=True), "
    "or write // or bigfix.isqrt for a whole result"
)


class Kind(Enum):
    """The way in which a kernel holds a value: as the words of a long number, as an int64, or as a bool."""

    NUMBER = "number"
    INT64 = "int64"
    BOOL = "bool"


class ElementType:
    """The type of an array's elements, which is real or complex."""

    rank: ClassVar[int]  # of two types, the one with the higher rank says what they promote to
    file_code: ClassVar[int]  # the field `kind` in docs/reference/file-format.md
    _made: ClassVar[dict[tuple[object, ...], "ElementType"]] = {}
    _fields: tuple[object, ...]

    def __new__(cls, *fields: object) -> Self:
        if (made := cls._made.get((cls, *fields))) is None:
            made = super().__new__(cls)
            made._fields = fields
            made = cls._made.setdefault((cls, *fields), made)
        assert isinstance(made, cls)
        return made

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._fields

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._fields))})"

    @property
    def parts(self) -> tuple["Dtype", ...]:
        """The types of the storages that an array of this type consists of."""
        raise NotImplementedError

    @property
    def file_sizes(self) -> tuple[int, int]:
        """The fields `bits` and `int_bits` of a file's header."""
        return 0, 0

    @classmethod
    def from_file_sizes(cls, bits: int, int_bits: int) -> "ElementType":
        return cls()

    def _joined(self, lower: "ElementType") -> Self:
        """Returns the type that holds both this one and another whose rank is not higher."""
        return self


class Dtype(ElementType):
    """A real type, which is what a storage and a value of a program have. An element is a raw integer."""

    kind: ClassVar[Kind]
    host_dtype: ClassVar[str | None] = None  # NumPy's name for the type, if NumPy has it
    has_precision: ClassVar[bool]  # whether host values beside it can be rounded to it, as 0.1 has to be
    floating: ClassVar[bool] = False  # otherwise a value is its raw integer times one ulp
    words: int  # the 32-bit words that an element takes in an array
    frac_bits: int

    @property
    def parts(self) -> tuple["Dtype", ...]:
        return (self,)

    @property
    def holds_only_integers(self) -> bool:
        return not self.frac_bits

    @property
    def sizes(self) -> dict[str, int]:
        """The keywords that make a constructor such as `bigfix.array` give this type."""
        raise NotImplementedError

    @property
    def in_repr(self) -> str:
        """The text that names the type in the repr of an array."""
        raise NotImplementedError

    @property
    def as_number(self) -> "Format":
        """The narrowest format that holds the same raw integers, with the same ulp."""
        raise NotImplementedError

    @property
    def as_raw(self) -> "Format":
        """A format that holds the same raw integers, whatever they mean."""
        return self.as_number

    @property
    def of_sums(self) -> "Dtype":
        """The type of a sum or a product of many elements."""
        raise NotImplementedError

    def of_fractions(self, what: str) -> "Format":
        """Returns the type of a result that leaves the integers, such as a quotient, a root or a mean.

        If there is none, it raises a TypeError in which `what` names the result.
        """
        raise NotImplementedError

    def raw_of(self, value: HostValue) -> int:
        """Returns the raw integer of the element nearest to a host value, or raises OverflowError."""
        raise NotImplementedError


class NumpyDtype(Dtype):
    """A type that NumPy has too, so NumPy converts its values and can work on host copies of its arrays."""

    has_precision, frac_bits = False, 0

    def __str__(self) -> str:
        return str(self.host_dtype)

    @property
    def sizes(self) -> dict[str, int]:
        return {}

    @property
    def in_repr(self) -> str:
        return f"dtype={self}"

    @property
    def as_number(self) -> "Format":
        return Format(GROUP_BITS, GROUP_BITS)

    @property
    def of_sums(self) -> Dtype:
        return INT64

    def of_fractions(self, what: str) -> "Format":
        raise TypeError(
            f"{what} takes a fixed-point array, which bigfix.array(x, bits=...) or .astype(bits=...) makes; "
            "for a whole quotient, write //"
        )


class Bool(NumpyDtype):
    """The type of comparisons and masks."""

    rank, file_code, kind, host_dtype, words = 0, 3, Kind.BOOL, "bool", 1


class Int64(NumpyDtype):
    """The type of counters and indices."""

    rank, file_code, kind, host_dtype, words = 1, 2, Kind.INT64, "int64", 2


class Format(Dtype):
    """A fixed-point type: `bits` bits of two's complement, with `int_bits` for the whole part and sign."""

    rank, file_code, kind, has_precision = 2, 0, Kind.NUMBER, True

    def __init__(self, bits: int, int_bits: int, /) -> None:
        self.bits, self.int_bits = int(bits), int(int_bits)
        self.frac_bits, self.words = self.bits - self.int_bits, self.bits // 32

    def __str__(self) -> str:
        return f"bits={self.bits}, int_bits={self.int_bits}"

    @property
    def sizes(self) -> dict[str, int]:
        return {"bits": self.bits, "int_bits": self.int_bits}

    @property
    def in_repr(self) -> str:
        return str(self)

    @property
    def as_number(self) -> "Format":
        return self

    @property
    def of_sums(self) -> Dtype:
        return self

    def of_fractions(self, what: str) -> "Format":
        if self.holds_only_integers:
            raise TypeError(f"{what} has a fraction; {NEEDS_A_FRACTION}")
        return self

    def raw_of(self, value: HostValue) -> int:
        return _convert.rounded(value, self)

    @property
    def file_sizes(self) -> tuple[int, int]:
        return self.bits, self.int_bits

    @classmethod
    def from_file_sizes(cls, bits: int, int_bits: int) -> ElementType:
        return _from_file_sizes(bits, int_bits)

    @classmethod
    def checked(cls, bits: int, int_bits: int) -> Self:
        """Returns the format with exactly these sizes, or raises ValueError if it is not a public one."""
        bits, int_bits = whole_number("bits", bits, 1), whole_number("int_bits", int_bits, 1)
        within_limit(bits, f"bits={bits}")
        if bits % GROUP_BITS:
            nearest = round_up(bits, GROUP_BITS)
            raise ValueError(f"bits must be a multiple of {GROUP_BITS} here, such as {nearest}, not {bits}")
        if int_bits > bits:
            raise ValueError(f"int_bits must be a multiple of {LIMB_BITS} up to bits={bits}, not {int_bits}")
        if int_bits % LIMB_BITS:
            nearest = round_up(int_bits, LIMB_BITS)
            raise ValueError(
                f"int_bits must be a multiple of {LIMB_BITS} here, such as {nearest}, not {int_bits}"
            )
        return cls(bits, int_bits)

    def _joined(self, lower: ElementType) -> Self:
        """Returns the format with the larger whole part and the larger fraction, which gets any padding."""
        if not lower.parts[0].has_precision:
            return self
        other = lower.parts[0].as_number
        int_bits = max(self.int_bits, other.int_bits)
        bits = round_up(int_bits + max(self.frac_bits, other.frac_bits), GROUP_BITS)
        return type(self)(within_limit(bits, f"a format that holds both ({self}) and ({other})"), int_bits)


class Float(Dtype):
    """A floating-point type with `bits` bits of precision. _binary.py says what its raw integers mean."""

    rank, file_code, kind, has_precision, floating = 3, 0, Kind.NUMBER, True, True

    def __init__(self, bits: int, /) -> None:
        self.bits, width = int(bits), round_up(int(bits) - 1 + HEADER_BITS, GROUP_BITS)
        self.frac_bits, self.words = width - HEADER_BITS, width // 32
        self.bias, self.ones = BIAS + self.frac_bits, (mpz(1) << self.frac_bits, mpz(-1) << self.frac_bits)

    def __str__(self) -> str:
        return f"bits={self.bits}, floating=True"

    @property
    def sizes(self) -> dict[str, int]:
        return {"bits": self.bits, "floating": True}

    @property
    def in_repr(self) -> str:
        return str(self)

    @property
    def as_number(self) -> Format:
        raise TypeError(
            "this takes fixed-point numbers, not floats; "
            ".astype(bits=..., int_bits=..., floating=False) converts them"
        )

    @property
    def as_raw(self) -> Format:
        return Format(32 * self.words, HEADER_BITS)

    @property
    def of_sums(self) -> Dtype:
        return self

    def of_fractions(self, what: str) -> Format:
        return self.as_number

    def raw_of(self, value: HostValue) -> int:
        return _float_values.rounded(value, self)

    @property
    def file_sizes(self) -> tuple[int, int]:
        return self.bits, 0

    @classmethod
    def checked(cls, bits: int) -> Self:
        return cls(within_limit(whole_number("bits", bits, 2), f"bits={bits}"))

    def _joined(self, lower: ElementType) -> Self:
        """Returns the float with the larger `bits`. Integers leave the precision as it is."""
        other = lower.parts[0]
        return self if other.holds_only_integers else type(self)(max(self.bits, other.sizes["bits"]))


Precise = Format | Float  # a type with a precision of its own


def _from_file_sizes(bits: int, int_bits: int) -> Precise:
    return Format.checked(bits, int_bits) if int_bits else Float.checked(bits)


class ComplexFormat(ElementType):
    """A complex type, whose real and imaginary parts have one format."""

    rank, file_code = 4, 1

    def __init__(self, part: Dtype, /) -> None:
        self.part = part

    def __str__(self) -> str:
        return f"complex, {self.part}"

    @property
    def parts(self) -> tuple[Dtype, ...]:
        return self.part, self.part

    @property
    def file_sizes(self) -> tuple[int, int]:
        return self.part.file_sizes

    @classmethod
    def from_file_sizes(cls, bits: int, int_bits: int) -> ElementType:
        return cls(_from_file_sizes(bits, int_bits))

    def _joined(self, lower: ElementType) -> Self:
        return type(self)(promote(self.part, lower.parts[0]))


BOOL, INT64 = Bool(), Int64()
FILE_CODES = {kind.file_code: kind for kind in (Bool, Int64, Format, ComplexFormat)}


Type = TypeVar("Type", bound=ElementType)


def promote(*types: Type) -> Type:
    """Returns the type that holds all of these. They are joined from the left, a pair at a time."""
    return reduce(lambda a, b: a if a is b else a._joined(b) if a.rank >= b.rank else b._joined(a), types)
