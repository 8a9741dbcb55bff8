"""Defines a Recipe, which holds everything that decides a picture: its view, its sampling and its colours.

Every file that the renderer writes stores one, so that the picture can be made again. Pickles name this
module and these classes, so a new field needs a default.
"""

import math
from dataclasses import asdict, dataclass, field, replace

from .._support._types import Scalar
from ._fit import Fit
from ._kalles import Kalles
from ._palettes import PALETTES, colour_of, stops_of, text_of
from ._view import Grid, View

METHODS = "auto", "perturbation", "direct"
SHADINGS = "relief", "distance", "none", "slopes", "estimate"  # as kernels/colour.cl numbers them
TOLERANCE = 1e-6  # pixels
ALWAYS_STORED = "palette", "shading", "density"  # fields of a Style that every file has
# The fields of a Style that users set directly.
STYLE_OPTIONS = "shading", "density", "offset", "interior", "light_angle", "light_strength", "lock_scale"


def _one_of(owner: object, name: str, choices: tuple[str, ...]) -> None:
    """Checks that the field `name` of `owner` is among the choices, and puts it in lower case."""
    value = str(getattr(owner, name))
    if value.lower() not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value[:40]!r}")
    vars(owner)[name] = value.lower()


@dataclass(frozen=True)
class Style:
    """Says how counts become colours. Its fields are plain values, so that every format can store them."""

    palette: str = "ocean"  # a name, or colours
    shading: str = "relief"
    density: float = 1.0  # how fast the palette cycles, relative to the rate that suits the view
    offset: float = 0.0  # in turns
    interior: str = "#000000"
    light_angle: float = 135.0  # where the light comes from, in degrees anticlockwise from the right
    light_strength: float = 1.0
    scale: str = ""  # the text of a Fit
    lock_scale: bool = False  # whether `scale` is used, in place of one fitted to the picture
    kalles: str = ""  # the text of a Kalles, which takes the place of a fitted scale

    def __post_init__(self) -> None:
        palette = str(self.palette).strip().lower()
        vars(self)["palette"] = palette if palette in PALETTES else text_of(stops_of(palette))
        vars(self)["interior"] = text_of([colour_of("interior", str(self.interior).strip())])
        _one_of(self, "shading", SHADINGS)
        if not 0 < self.density <= 1000:
            raise ValueError("density must be above 0, and at most 1000")
        if not 0 <= self.light_strength <= 10:
            raise ValueError("the light's strength must be between 0 and 10")
        if not math.isfinite(self.offset + self.light_angle):
            raise ValueError("the offset and the light's angle must be finite numbers")
        if self.scale:
            Fit.of(self.scale)
        Kalles.of(self.kalles)

    def with_palette(self, palette: str) -> "Style":
        """Returns the style with another palette, and without any settings of Kalles Fraktaler."""
        if self.kalles:
            return Style(palette, scale=self.scale, lock_scale=self.lock_scale)
        return replace(self, palette=palette)

    def settings(self) -> dict[str, Scalar]:
        """Returns the fields that a file stores: those in ALWAYS_STORED, and any not at its default."""
        usual = asdict(Style())
        return {
            name: value
            for name, value in asdict(self).items()
            if name in ALWAYS_STORED or value != usual[name]
        }


@dataclass(frozen=True)
class Recipe:
    """Holds a view with all else that it takes to make the same picture again."""

    view: View = field(default_factory=View)
    supersample: int = 1
    method: str = "auto"
    tolerance: float = TOLERANCE
    style: Style = field(default_factory=Style)
    origin: str = field(default="", compare=False)  # the text of its location file, for the other settings
    jitter: bool = False
    bit_depth: int = 8  # of a PNG's channels
    other_origin: str = field(default="", compare=False)  # an earlier such text, in the other syntax

    def __post_init__(self) -> None:
        _one_of(self, "method", METHODS)
        if not 1e-12 <= self.tolerance <= 1e6:
            raise ValueError("tolerance must be between 1e-12 and 1e6 pixels")
        if self.bit_depth not in (8, 16):
            raise ValueError(f"the bit depth must be 8 or 16, not {self.bit_depth}")
        self.grid()

    def with_limit(self, limit: int) -> "Recipe":
        return replace(self, view=replace(self.view, limit=limit))

    def grid(self) -> Grid:
        return Grid(self.view, self.supersample, self.jitter)
