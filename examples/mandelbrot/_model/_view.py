"""Defines a View, which a user gives, and its Grid, which maps each sample to an exact point of the plane."""

import math
import operator
from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass, replace
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq, mpz, remove
from numpy.typing import ArrayLike, NDArray

from .._support._types import Complexes, ExactPoint, Floats
from ._formulas import MANDELBROT, QUADRATIC, Formula, formula_of, spelled
from ._parsing import parse_count, parse_number, parse_point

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
MAX_JULIA = 16
FRACTAL = "formula", "power", "julia"  # the fields of a View that choose what is drawn
JITTER_FACTORS = 0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35

Number = Decimal | str | int | float
EXACT = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)


def _rotation(degrees: float) -> Floats:
    quarters, rest = divmod(degrees % 360, 90)  # so that right angles are exact
    turn = complex(math.cos(math.radians(rest)), math.sin(math.radians(rest))) * 1j ** int(quarters)
    return np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])


class Escape(NamedTuple):
    """Holds the escape radius and the smoothing of a View, which together define its smooth counts."""

    radius: float = ESCAPE_RADIUS
    smoothing: str = SMOOTHINGS[0]

    @property
    def inner_radius(self) -> float:
        """Returns the radius up to which points are iterated precisely. Doubles do for the steps after it."""
        return min(self.radius, ESCAPE_RADIUS)


@dataclass(frozen=True)
class View:
    """Describes an image that is 4 / zoom high, around the point re + im i.

    With the defaults, pixels are square and the imaginary axis points up. Otherwise a pixel's offset from
    the centre is reflected, then stretched, and then rotated. A view is immutable.

    Parameters
    ----------
    re, im : Decimal, str, int or float, optional
        The centre. Give long numbers as text; they are kept as Decimal, with every digit.
    zoom : Decimal, str, int or float, optional
        The magnification, from 1e-100 to below 1e470000.
    width, height : int, optional
        The size in pixels: at most 65,500 a side, and 2^28 in all.
    limit : int, optional
        The iteration limit, up to 2^62. None leaves it to the renderer.
    rotate : float, optional
        The degrees by which the view is turned anticlockwise in the plane.
    stretch, stretch_angle : float, optional
        The view is lengthened `stretch` times in the direction `stretch_angle`, in degrees, and shortened as
        much across it.
    reflect : bool, optional
        Whether the imaginary axis points down.
    escape_radius : float, optional
        A point's count is the least n with |z_n| above this, which is from 2 to 1e15.
    smoothing : {"logarithmic", "linear"}, optional
        How the fraction of that count follows from z_n.
    formula : str or sequence of str, optional
        A name such as "burning-ship", or steps such as "absx absy sqr add". Several make a hybrid, and are
        kept as one text with commas between them.
    power : int, optional
        The power of the formulas that are given by name, from 2 to 16.
    julia : complex, pair or str, optional
        The c of a Julia set, as a number, its two parts or the text "RE,IM". A pixel is then z_0. It is kept
        as a pair of Decimal.

    Raises
    ------
    ValueError
        If a number cannot be read, or is out of range.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> view = mb.View("-1.75", 0, "1e1000", width=1920, height=1080)
    >>> view.re, view.zoom
    (Decimal('-1.75'), Decimal('1E+1000'))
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
    formula: str | Sequence[str] = MANDELBROT
    power: int = 2
    julia: complex | tuple[Number, Number] | str | None = None

    def __post_init__(self) -> None:
        clean: dict[str, Any] = {"reflect": bool(self.reflect), "julia": parse_point("julia", self.julia)}
        clean["formula"] = spelled(self.formula if isinstance(self.formula, str) else ",".join(self.formula))
        for name in "re", "im", "zoom":
            clean[name] = parse_number(name, getattr(self, name))
        for name in "rotate", "stretch", "stretch_angle", "escape_radius":
            clean[name] = float(getattr(self, name)) + 0.0
            if not math.isfinite(clean[name]):
                raise ValueError(f"{name} must be a finite number")
        for name in "width", "height", "power":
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
        if clean["julia"] and max(map(abs, clean["julia"])) > MAX_JULIA:
            raise ValueError(f"each part of julia must be at most {MAX_JULIA} in size")
        formula_of(clean["formula"], self.power)
        sides = self.width, self.height
        if min(sides) < 1 or max(sides) > MAX_SIDE or math.prod(sides) > MAX_PIXELS:
            raise ValueError(f"the size must be 1 to {MAX_SIDE:,} a side, and at most {MAX_PIXELS:,} pixels")

    @property
    def _escape(self) -> Escape:
        return Escape(self.escape_radius, self.smoothing)

    @property
    def _formula(self) -> Formula:
        return formula_of(str(self.formula), self.power)

    @property
    def _julia(self) -> ExactPoint | None:
        return (mpq(str(self.julia[0])), mpq(str(self.julia[1]))) if isinstance(self.julia, tuple) else None

    @property
    def _is_mandelbrot(self) -> bool:
        return self._formula == QUADRATIC and not self.julia

    def _fractal(self) -> dict[str, str | int]:
        """Returns the fields in FRACTAL as files store them."""
        julia = ",".join(map(str, self.julia)) if isinstance(self.julia, tuple) else ""
        return {"formula": str(self.formula), "power": self.power, "julia": julia}

    def _settings(self) -> dict[str, Any]:
        """Returns the fields that a file stores. Those in FRACTAL are left out at their defaults."""
        usual = View()._fractal()
        others = {name: value for name, value in asdict(self).items() if name not in FRACTAL}
        return others | {name: value for name, value in self._fractal().items() if value != usual[name]}

    def _escaping(self, escape: Escape) -> "View":
        return replace(self, escape_radius=escape.radius, smoothing=escape.smoothing)

    def at(self, column: float, row: float) -> "View":
        """Moves the centre to a pixel of this view's image, to within a billionth of a pixel.

        Use this and not `view.re + x`, which Python rounds to 28 digits.

        Parameters
        ----------
        column, row : float
            The pixel, with (0, 0) at the top left. It may be fractional, or outside the image.

        Returns
        -------
        View
            A new view with that centre.

        Raises
        ------
        ValueError
            If the column or the row is not a number below 1e9 in size.

        Examples
        --------
        >>> import bigfix_mandelbrot as mb
        >>> mb.View(0, 1, "1e300", width=40, height=20).at(29.5, 9.5).re
        Decimal('2E-300')
        """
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
        """Multiplies the zoom exactly. The iteration limit stays as it is.

        Parameters
        ----------
        factor : Decimal, str, int or float
            A positive number. A float counts as the decimal that it prints as.

        Returns
        -------
        View
            A new view with that zoom.

        Raises
        ------
        ValueError
            If the factor is not a positive number, or the zoom leaves its range.

        Examples
        --------
        >>> import bigfix_mandelbrot as mb
        >>> mb.View(zoom="1e300").zoomed(1.1).zoom
        Decimal('1.1E+300')
        """
        exact = parse_number("the factor", str(factor) if isinstance(factor, float) else factor)
        if exact <= 0:
            raise ValueError("the factor must be above 0")
        return replace(self, zoom=EXACT.multiply(Decimal(self.zoom), exact))


def decimal_of(value: mpq, places: int) -> Decimal:
    """Rounds a rational to `places` decimals, and drops trailing zeros."""
    digits = round(mpq(value) * mpq(10) ** places)
    zeros = min(remove(digits, 10)[1], max(places, 0)) if digits else 0
    return Decimal(f"{digits // mpz(10) ** zeros!s}e{zeros - places}")


class Grid:
    """Places the samples of a view in the plane: `supersample` by `supersample` of them to a pixel.

    Its `width` and `height` count samples.
    """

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
        self.radius = math.hypot(self.width, self.height) / 2 * self.elongation  # to a corner, in pitches

    @property
    def limit(self) -> int:
        assert self.view.limit is not None
        return self.view.limit

    @property
    def log_pitch(self) -> float:
        """Returns log2 of the distance between neighbouring samples."""
        return math.log2(int(self.pitch.numerator)) - math.log2(int(self.pitch.denominator))

    @property
    def fraction_bits(self) -> int:
        """Returns the bits of fraction that iterating these samples needs.

        In a Julia set a pass near zero raises the distances between samples to the power, and no c parts them
        again. The more digits c has, the nearer such a pass can be.
        """
        bits = max(0, math.ceil(math.log2(self.elongation) - self.log_pitch))
        if julia := self.view._julia:
            bits = max(self.view._formula.degrees) * (
                bits + max(part.denominator for part in julia).bit_length()
            )
        return bits + GUARD_BITS

    def point(self, offset: complex) -> ExactPoint:
        """Returns the exact point that is `offset` samples from the centre, as right + down * 1j."""
        re, im = (mpq(a) * mpq(offset.real) + mpq(b) * mpq(offset.imag) for a, b in self.axes.tolist())
        return self.centre[0] + self.pitch * re, self.centre[1] + self.pitch * im

    def points_as_doubles(self, right: ArrayLike, down: ArrayLike) -> Complexes:
        """Returns the points at those offsets from the centre, in samples, rounded to doubles."""
        across, along = (complex(*axis) * float(self.pitch) for axis in self.axes.T)
        return np.asarray(
            complex(*map(float, self.centre)) + across * np.asarray(right) + along * np.asarray(down)
        )

    def from_middle(self, columns: ArrayLike, rows: ArrayLike) -> tuple[Floats, Floats]:
        """Returns how far right of the image's centre those columns are, and how far below it those rows."""
        return np.asarray(columns) - (self.width - 1) / 2, np.asarray(rows) - (self.height - 1) / 2

    def jitter_offsets(
        self, columns: ArrayLike, rows: ArrayLike
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Returns how far jitter moves those samples right and down, in 512ths of a sample.

        The offsets are a hash of the sample's number, which kernels/pixels.cl computes in the same way.
        """
        mixed = np.array(
            np.asarray(rows, np.int64) * self.width + np.asarray(columns), np.uint32, ndmin=1
        ) + np.uint32(1)
        for factor in JITTER_FACTORS:
            mixed = (mixed ^ mixed >> 16) * np.uint32(factor)
        right, down = (
            (2 * (mixed >> shift & 255).astype(np.int64) - 255) * self.jitter for shift in (24, 16)
        )
        return right, down
