"""The types of an element. Each knows its parts, how it promotes, and its code in a file.

There is one object for each type, so types compare and hash by identity. To add a type, derive it from
`ElementType`, and give it a rank and a file code of its own.
"""

from enum import Enum
from functools import reduce
from typing import ClassVar, Self, TypeVar

from ._sizes import GROUP_BITS, LIMB_BITS, round_up, whole_number, within_limit


class Kind(Enum):
    """How a kernel holds a value."""

    NUMBER = "number"
    INT64 = "int64"
    BOOL = "bool"


class ElementType:
    rank: ClassVar[int]  # of two types, the one with the higher rank says what they promote to
    file_code: ClassVar[int]  # the kind, in docs/reference/file-format.md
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
    def from_file_sizes(cls, bits: int, int_bits: int) -> Self:
        return cls()

    def _joined(self, lower: "ElementType") -> Self:
        """The type that holds this one, and one whose rank is not higher."""
        return self


class Dtype(ElementType):
    """A type of one part, which is what a storage and a value of a program have: an integer times a unit."""

    kind: ClassVar[Kind]
    host_dtype: ClassVar[str | None] = None  # NumPy's name for it, if NumPy has it
    fixed: "Format | None" = None  # the type itself, if it is fixed-point
    words: int  # that an element takes in an array
    frac_bits = 0

    @property
    def parts(self) -> tuple["Dtype", ...]:
        return (self,)

    @property
    def as_number(self) -> "Format":
        """The narrowest format that holds the same raw integers, with the same unit."""
        return Format(GROUP_BITS, GROUP_BITS)

    @property
    def of_sums(self) -> "Dtype":
        return INT64


class Bool(Dtype):
    rank, file_code, kind, host_dtype, words = 0, 3, Kind.BOOL, "bool", 1

    def __str__(self) -> str:
        return "bool"


class Int64(Dtype):
    rank, file_code, kind, host_dtype, words = 1, 2, Kind.INT64, "int64", 2

    def __str__(self) -> str:
        return "int64"


class Format(Dtype):
    """A two's complement number of `bits` bits, of which `int_bits` are the whole part and the sign."""

    rank, file_code, kind = 2, 0, Kind.NUMBER

    def __init__(self, bits: int, int_bits: int, /) -> None:
        self.bits, self.int_bits = int(bits), int(int_bits)
        self.frac_bits, self.words, self.fixed = self.bits - self.int_bits, self.bits // 32, self

    def __str__(self) -> str:
        return f"bits={self.bits}, int_bits={self.int_bits}"

    @property
    def as_number(self) -> "Format":
        return self

    @property
    def of_sums(self) -> Dtype:
        return self

    @property
    def file_sizes(self) -> tuple[int, int]:
        return self.bits, self.int_bits

    @classmethod
    def from_file_sizes(cls, bits: int, int_bits: int) -> Self:
        return cls.checked(bits, int_bits)

    @classmethod
    def checked(cls, bits: int, int_bits: int) -> Self:
        """The format with exactly these sizes, if users can have it."""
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
        """The larger whole part and the larger fraction. Padding goes to the fraction."""
        if (other := lower.parts[0].fixed) is None:
            return self
        int_bits = max(self.int_bits, other.int_bits)
        bits = round_up(int_bits + max(self.frac_bits, other.frac_bits), GROUP_BITS)
        return type(self)(within_limit(bits, f"a format that holds both ({self}) and ({other})"), int_bits)


class ComplexFormat(ElementType):
    """A real and an imaginary part of one format."""

    rank, file_code = 3, 1

    def __init__(self, part: Format, /) -> None:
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
    def from_file_sizes(cls, bits: int, int_bits: int) -> Self:
        return cls(Format.checked(bits, int_bits))

    def _joined(self, lower: ElementType) -> Self:
        return type(self)(self.part._joined(lower))


BOOL, INT64 = Bool(), Int64()
FILE_CODES = {kind.file_code: kind for kind in (Bool, Int64, Format, ComplexFormat)}


Type = TypeVar("Type", bound=ElementType)


def promote(*types: Type) -> Type:
    """The type that holds all of these. They are joined from the left, a pair at a time."""
    return reduce(lambda a, b: a._joined(b) if a.rank >= b.rank else b._joined(a), types)
