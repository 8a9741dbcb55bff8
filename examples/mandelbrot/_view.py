"""Which point of the plane each pixel shows."""

import math
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from gmpy2 import mpq

ESCAPE_RADIUS = 25  # small enough that |z|^2 fits a 24-bit whole part one step after the escape
MAX_EXPONENT = 470_000  # of a zoom or a coordinate; a deeper zoom needs more bits than bigfix has
MAX_PIXELS = 2**28
MAX_ITERATIONS = 2**62


def parse_number(option: str, text: str) -> Decimal:
    try:
        number = Decimal(text)
    except InvalidOperation:
        number = Decimal("nan")
    if not number.is_finite():
        raise ValueError(f"{option} must be a finite decimal number, such as -1.5e-3, not {text[:40]!r}")
    if number and number.adjusted() >= MAX_EXPONENT:
        raise ValueError(f"{option} must be less than 1e{MAX_EXPONENT} in size")
    # What is too small for any zoom to show is zero.
    return number if number and number.adjusted() > -2 * MAX_EXPONENT else Decimal(0)


def parse_size(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, text.lower().replace("\N{MULTIPLICATION SIGN}", "x").split("x"))
    except ValueError:
        raise ValueError(f"--size must be WIDTHxHEIGHT, such as 1920x1080, not {text[:40]!r}") from None
    return width, height


@dataclass(frozen=True)
class View:
    """An image 4 / zoom high around re + im i, with square pixels and the imaginary axis up."""

    re: Decimal
    im: Decimal
    zoom: Decimal
    width: int
    height: int
    limit: int

    def __post_init__(self) -> None:
        if self.zoom <= 0:
            raise ValueError("--zoom must be positive")
        if min(self.width, self.height) < 1 or self.width * self.height > MAX_PIXELS:
            raise ValueError(f"--size must be at least 1x1, and at most {MAX_PIXELS:,} pixels")
        if not 1 <= self.limit <= MAX_ITERATIONS:
            raise ValueError("--iterations must be between 1 and 2**62")

    @property
    def pixel(self) -> Any:
        """The side of a pixel, exactly."""
        return 4 / mpq(self.zoom) / self.height

    def columns(self) -> list[Any]:
        """The real part at the centre of each column, exactly."""
        centre, half = mpq(self.re), self.pixel / 2
        return [centre + half * (2 * i + 1 - self.width) for i in range(self.width)]

    def rows(self) -> list[Any]:
        """The imaginary part at the centre of each row from the top, exactly."""
        centre, half = mpq(self.im), self.pixel / 2
        return [centre + half * (self.height - 2 * j - 1) for j in range(self.height)]

    @property
    def pixel_bits(self) -> int:
        """How many bits of fraction tell neighbouring pixels apart."""
        return max(0, math.ceil(float(self.zoom.log10()) * math.log2(10) + math.log2(self.height / 4)))
