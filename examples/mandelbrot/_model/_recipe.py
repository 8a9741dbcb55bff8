"""Everything that decides a picture."""

from dataclasses import dataclass, field, replace

from ._palettes import PALETTES
from ._view import Grid, View

METHODS = "auto", "perturbation", "direct"
SHADINGS = "relief", "distance", "none"
TOLERANCE = 1e-6  # pixels


def _one_of(owner: object, name: str, choices: tuple[str, ...]) -> None:
    """Checks that field, and puts it in lower case."""
    value = str(getattr(owner, name))
    if value.lower() not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value[:40]!r}")
    vars(owner)[name] = value.lower()


@dataclass(frozen=True)
class Style:
    palette: str = "ocean"
    shading: str = "relief"
    density: float = 1.0  # how fast the palette turns, beside the rate that suits the view

    def __post_init__(self) -> None:
        _one_of(self, "palette", tuple(PALETTES))
        _one_of(self, "shading", SHADINGS)
        if not 0 < self.density <= 1000:
            raise ValueError("density must be above 0, and at most 1000")


@dataclass(frozen=True)
class Recipe:
    view: View = field(default_factory=View)
    supersample: int = 1
    method: str = "auto"
    tolerance: float = TOLERANCE
    style: Style = field(default_factory=Style)
    origin: str = field(default="", compare=False)  # the text of its location file, for the other settings

    def __post_init__(self) -> None:
        _one_of(self, "method", METHODS)
        if not 1e-12 <= self.tolerance <= 1e6:
            raise ValueError("tolerance must be between 1e-12 and 1e6 pixels")
        self.grid()

    def with_limit(self, limit: int) -> "Recipe":
        return replace(self, view=replace(self.view, limit=limit))

    def grid(self) -> Grid:
        return Grid(self.view, self.supersample)
