"""Which point of the plane each pixel shows."""

import math
import operator
from dataclasses import KW_ONLY, dataclass, replace
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq, mpz, remove
from numpy.typing import NDArray

from ._parsing import parse_count, parse_number

# The default, at which |z|^2 fits a 24-bit whole part one step after the escape. The few steps from there
# to a larger radius need no long numbers.
ESCAPE_RADIUS = 25
MAX_ESCAPE_RADIUS = 1e15
SMOOTHINGS = "logarithmic", "linear"
GUARD_BITS = 64  # below the size of a pixel, for the rounding errors of the iteration to pile up in
FAR = 1000  # a coordinate beyond this escapes at once
MAX_REACH = 100  # the exponent of the largest coordinate, and of the widest view
MAX_SIDE = 65_500
MAX_PIXELS = 2**28
MAX_SUPERSAMPLE = 16
MAX_SAMPLES = 2**32
MAX_STRETCH = 1000
JITTER_FACTORS = 0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35

Number = Decimal | str | int | float
EXACT = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)


def _rotation(degrees: float) -> NDArray[np.float64]:
    quarters, rest = divmod(degrees % 360, 90)  # so that right angles are exact
    turn = complex(math.cos(math.radians(rest)), math.sin(math.radians(rest))) * 1j ** int(quarters)
    return np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])


class Escape(NamedTuple):
    """Those two fields of a View."""

    radius: float = ESCAPE_RADIUS
    smoothing: str = SMOOTHINGS[0]

    @property
    def inner_radius(self) -> float:
        """Up to which points are iterated precisely."""
        return min(self.radius, ESCAPE_RADIUS)


@dataclass(frozen=True)
class View:
    """An image 4 / zoom high around re + im i. Give long numbers as text; they are kept as Decimal.

    With the defaults, pixels are square and the imaginary axis points up. Otherwise a pixel's offset from
    the centre is turned upside down (`reflect`), then lengthened by the factor `stretch` in the direction
    `stretch_angle` and shortened as much across it, then turned anticlockwise by `rotate`. Angles are in
    degrees. `limit` is the iteration limit; None leaves it to the renderer. A point's count is the least n
    with |z_n| > `escape_radius`, and `smoothing` says how the fraction of that count follows from z_n.
    """

    re: Number = "-0.75"
    im: Number = 0
    zoom: Number = 1
    width: int = 640
    height: int = 360
    limit: int | None = None
    _: KW_ONLY
    rotate: float = 0.0
    stretch: float = 1.0
    stretch_angle: float = 0.0
    reflect: bool = False
    escape_radius: float = ESCAPE_RADIUS
    smoothing: str = SMOOTHINGS[0]

    def __post_init__(self) -> None:
        clean: dict[str, Any] = {"reflect": bool(self.reflect)}
        for name in "re", "im", "zoom":
            clean[name] = parse_number(name, getattr(self, name))
        for name in "rotate", "stretch", "stretch_angle", "escape_radius":
            clean[name] = float(getattr(self, name)) + 0.0
            if not math.isfinite(clean[name]):
                raise ValueError(f"{name} must be a finite number")
        for name in "width", "height":
            clean[name] = operator.index(getattr(self, name))
        if self.limit is not None:
            clean["limit"] = parse_count("the iteration limit", self.limit)
        vars(self).update(clean)
        if clean["zoom"] < Decimal(f"1e-{MAX_REACH}"):
            raise ValueError(f"zoom must be positive, and at least 1e-{MAX_REACH}")
        if max(clean["re"].adjusted(), clean["im"].adjusted()) >= MAX_REACH:
            raise ValueError(f"the centre must be less than 1e{MAX_REACH} from zero")
        if not 1 / MAX_STRETCH <= self.stretch <= MAX_STRETCH:
            raise ValueError(f"stretch must be a factor between {1 / MAX_STRETCH} and {MAX_STRETCH}")
        if not 2 <= self.escape_radius <= MAX_ESCAPE_RADIUS:
            raise ValueError(f"the escape radius must be between 2 and {MAX_ESCAPE_RADIUS:g}")
        if self.smoothing not in SMOOTHINGS:
            raise ValueError(f"smoothing must be {' or '.join(SMOOTHINGS)}, not {str(self.smoothing)[:40]!r}")
        sides = self.width, self.height
        if min(sides) < 1 or max(sides) > MAX_SIDE or math.prod(sides) > MAX_PIXELS:
            raise ValueError(f"the size must be 1 to {MAX_SIDE:,} a side, and at most {MAX_PIXELS:,} pixels")

    @property
    def _escape(self) -> Escape:
        return Escape(self.escape_radius, self.smoothing)

    def _escaping(self, escape: Escape) -> "View":
        return replace(self, escape_radius=escape.radius, smoothing=escape.smoothing)

    def at(self, column: float, row: float) -> "View":
        """With its centre on that pixel of this view's image, to a billionth of a pixel."""
        if not all(abs(float(place)) < 1e9 for place in (column, row)):
            raise ValueError("the column and the row must be numbers below 1e9 in size")
        grid = Grid(self)
        point = grid.point(complex(*grid.from_middle(float(column), float(row))))
        places = math.ceil(math.log10(2) * (math.log2(grid.elongation) - grid.log_pitch)) + 9
        re, im = (
            EXACT.add(Decimal(own), decimal_of(new - old, places)) if new != old else own
            for own, old, new in zip((self.re, self.im), grid.centre, point, strict=True)
        )
        return replace(self, re=re, im=im)

    def zoomed(self, factor: Number) -> "View":
        """With its zoom multiplied exactly. A float counts as the decimal that it prints as."""
        exact = parse_number("the factor", str(factor) if isinstance(factor, float) else factor)
        if exact <= 0:
            raise ValueError("the factor must be above 0")
        return replace(self, zoom=EXACT.multiply(Decimal(self.zoom), exact))


def decimal_of(value: Any, places: int) -> Decimal:
    """A rational, rounded to so many places."""
    digits = round(mpq(value) * mpq(10) ** places)
    zeros = min(remove(digits, 10)[1], max(places, 0)) if digits else 0
    return Decimal(f"{digits // mpz(10) ** zeros!s}e{zeros - places}")


class Grid:
    """The points that are iterated for a view: `supersample` by `supersample` of them to a pixel."""

    def __init__(self, view: View, supersample: int = 1, jitter: bool = False) -> None:
        if not 1 <= operator.index(supersample) <= MAX_SUPERSAMPLE:
            raise ValueError(f"supersample must be between 1 and {MAX_SUPERSAMPLE}")
        self.view, self.supersample, self.jitter = view, supersample, jitter
        self.width, self.height = view.width * supersample, view.height * supersample
        if self.width * self.height > MAX_SAMPLES:
            raise ValueError(f"an image may have at most {MAX_SAMPLES:,} samples, supersampling included")
        self.centre = mpq(str(view.re)), mpq(str(view.im))
        self.pitch = 4 / mpq(str(view.zoom)) / self.height  # from one point to the next, before the stretch
        squeeze = np.diag([view.stretch, 1 / view.stretch])
        if view.stretch != 1:
            squeeze = _rotation(view.stretch_angle) @ squeeze @ _rotation(-view.stretch_angle)
        # Takes (right, down) on the image to (re, im), in units of the pitch.
        self.axes = _rotation(view.rotate) @ squeeze @ np.diag([1, 1 if view.reflect else -1])
        self.elongation = max(view.stretch, 1 / view.stretch)
        self.radius = math.hypot(self.width, self.height) / 2 * self.elongation  # likewise

    @property
    def limit(self) -> int:
        assert self.view.limit is not None
        return self.view.limit

    @property
    def log_pitch(self) -> float:
        return math.log2(int(self.pitch.numerator)) - math.log2(int(self.pitch.denominator))

    @property
    def fraction_bits(self) -> int:
        """The precision for iterating these points."""
        return max(0, math.ceil(math.log2(self.elongation) - self.log_pitch)) + GUARD_BITS

    def point(self, offset: complex) -> tuple[Any, Any]:
        """The exact point that is so many samples right of the centre + below it * 1j."""
        re, im = (mpq(a) * mpq(offset.real) + mpq(b) * mpq(offset.imag) for a, b in self.axes.tolist())
        return self.centre[0] + self.pitch * re, self.centre[1] + self.pitch * im

    def points_as_doubles(self, right: Any, down: Any) -> NDArray[np.complex128]:
        """The same for arrays, in doubles."""
        across, along = (complex(*axis) * float(self.pitch) for axis in self.axes.T)
        return np.asarray(
            complex(*map(float, self.centre)) + across * np.asarray(right) + along * np.asarray(down)
        )

    def from_middle(self, columns: Any, rows: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """How far right of the image's centre those columns are, and how far below it those rows."""
        return np.asarray(columns) - (self.width - 1) / 2, np.asarray(rows) - (self.height - 1) / 2

    def jitter_offsets(self, columns: Any, rows: Any) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """How far jitter moves those samples right and down, in 512ths. kernels/pixels.cl does the same."""
        mixed = np.array(np.asarray(rows, np.int64) * self.width + columns, np.uint32, ndmin=1) + np.uint32(1)
        for factor in JITTER_FACTORS:
            mixed = (mixed ^ mixed >> 16) * np.uint32(factor)
        right, down = (
            (2 * (mixed >> shift & 255).astype(np.int64) - 255) * self.jitter for shift in (24, 16)
        )
        return right, down
