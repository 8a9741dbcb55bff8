"""Kalles Fraktaler's `Key: value` files."""

import math
from typing import Any

from .._model._view import View
from ._fields import Fields, stretch_factor

# Settings that leave the picture as it is when they have this value.
NEUTRAL = {"real": 1, "imag": 1, "IterDiv": 1, "Smooth": 1, "BailoutNormPreset": 1}
# Settings that count only while another is on.
SWITCHES = {
    "Slopes": ("SlopePower", "SlopeRatio", "SlopeAngle"),
    "MultiColor": ("MultiColors", "BlendMC"),
    "TextureEnabled": ("TextureMerge", "TexturePower", "TextureRatio", "TextureFile", "TextureResize"),
    "UseOpenGL": ("GLSL", "UseSRGB"),
    "JitterSeed": ("JitterShape", "JitterScale"),
}
# Those that Kalles Fraktaler itself ignores, or that belong to other formulas, or only guide its method.
HARMLESS = (
    "Rotate",
    "Ratio",
    "Version",
    "SettingsVersion",
    "Period",
    "FactorAR",
    "FactorAI",
    "HybridFormula",
)


def parse(text: str) -> tuple[View, list[str]]:
    """The view, and the settings that are not applied."""
    values: dict[str, Any] = {}
    for line in text.splitlines():
        key, colon, value = (part.strip() for part in line.partition(":"))
        if colon and key.isidentifier():
            values.setdefault(key, value.strip("\"'"))
    fields = Fields(values)
    for key, plain in ("FractalType", 0), ("Power", 2), ("SeedR", 0), ("SeedI", 0), ("UseHybridFormula", 0):
        fields.require(key, plain)
    fields.require_location("Re", "Im", "Zoom")
    down = not fields.number("ImagPointsUp", 0)
    sign, turn = 1 if down else -1, float(fields.number("RotateAngle", 0))
    stretch, angle = (
        stretch_factor(fields.number("StretchAmount", 0)),
        float(fields.number("StretchAngle", 0)),
    )
    view = View(
        fields.number("Re", 0),
        fields.number("Im", 0),
        fields.number("Zoom", 1),
        fields.count("ImageWidth", View.width),
        fields.count("ImageHeight", View.height),
        fields.count("Iterations", 200),
        # It stretches after it rotates, and mirrors after both if the imaginary axis points up.
        rotate=sign * turn,
        stretch=stretch,
        stretch_angle=0 if stretch == 1 else sign * (angle - turn),
        reflect=down,
    )
    idle = [key for switch, keys in SWITCHES.items() if fields.is_at(switch, 0) for key in keys]
    return view, fields.unapplied(NEUTRAL, (*HARMLESS, *idle))


def text(view: View) -> str:
    sign = 1 if view.reflect else -1
    values = {
        "Re": view.re,
        "Im": view.im,
        "Zoom": f"{view.zoom:E}".replace("+", ""),
        "Iterations": view.limit,
        "FractalType": 0,
        "Power": 2,
        "ImagPointsUp": int(not view.reflect),
        "RotateAngle": sign * view.rotate + 0.0,
        "StretchAngle": sign * (view.stretch_angle + view.rotate) + 0.0,
        "StretchAmount": math.log2(view.stretch),
    }
    return "".join(f"{key}: {value}\r\n" for key, value in values.items())
