"""Colours counts with NumPy, by the formulas of kernels/colour.cl.

It serves a machine that has no OpenCL driver, and is what that kernel's self-test compares with.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._model._counts import Counts, Edges
from .._model._fit import Scale
from .._model._kalles import ANALYTIC
from .._model._recipe import Style
from .._support._types import Complexes, DeepPixels, Floats
from . import _host_kalles, _packed_style
from ._host_kalles import Value


def _mix(start: ArrayLike, end: ArrayLike, share: Floats) -> Floats:
    """Interpolates between colours, with one share for all channels of each."""
    return np.asarray(np.add(start, np.subtract(end, start) * share[..., None]))


class HostPainter:
    """Does the work of a Painter on the host, where a tile needs no uploading."""

    def __init__(
        self,
        scale: Scale,
        style: Style,
        counts: tuple[int, int],
        width: int,
        deep: bool,
        palette: NDArray[np.float32],
    ) -> None:
        self._scale, self._style, self._palette = scale, style, palette[:, :3]
        self._white = np.uint16(65535) if deep else np.uint8(255)
        self._unpacked = partial(_packed_style.unpacked, counts=counts, width=width, deep=deep)
        self.turn(0)

    def turn(self, turns: float) -> None:
        """Sets the palette's offset to `turns` more than the style has."""
        self._fields, self._cycles = self._unpacked(replace(self._style, offset=self._style.offset + turns))

    def uploaded(self, tile: Counts) -> Counts:
        return tile

    def _fitted_turns(self, tile: Counts) -> Floats:
        knots, turns = self._scale
        low = np.searchsorted(knots[1:-1], tile.iterations, "right")
        rates = np.diff(turns) / np.diff(knots)
        return np.asarray(turns[low] + rates[low] * (tile.iterations - knots[low] + tile.smooth))

    def _tints(self, turns: Floats, value: Value) -> Floats:
        """Returns the colours of the palette after `turns`, and of any waves."""
        fields, palette, (cycle, *waves) = self._fields, self._palette, self._cycles
        steps, within = np.divmod((turns + _host_kalles.turns_of(value, cycle)) % 1 * len(palette), 1)
        tints = palette.take(entries := steps.astype(int), axis=0, mode="wrap").astype(float)
        if fields.blends:
            following = palette.take(entries + 1, axis=0, mode="wrap")
            tints = _mix(tints, following, 1 - within if fields.inverts else within)
        if not waves:
            return tints
        of_waves = _host_kalles.from_waves(value, 0 if fields.blends else within, waves)
        return (of_waves + tints) / 2 if fields.blends_waves else of_waves

    def _shaded(self, tints: Floats, away: Complexes, fall: Complexes, near: Floats) -> Floats:
        """Lights the tints as a surface that rises towards the set. `away` and `near` are in pixels."""
        fields, distance = self._fields, abs(away) + 2.0**-60
        light = complex(fields.light_cos, fields.light_sin) * (-1 + 1j) / math.sqrt(2)
        if self._style.shading == "estimate":
            return _mix(fields.interior, 1, np.sqrt(np.tanh(distance)))
        if self._style.shading == "slopes":
            lit = np.arctan(fields.slope_power * (fall * light).real)
            return _mix(tints, lit[..., None] > 0, np.minimum(abs(lit) / np.pi * fields.strength, 1))
        lit = (fields.strength * (away * light).real / (distance + 0.25)).clip(-1, 1)
        tints = _mix(tints, lit[..., None] > 0, np.where(lit > 0, 0.6 * lit, -lit))
        return _mix(tints, 0, fields.shadow * (1 - np.sqrt(distance / (distance + near))))

    def paint(
        self,
        counts: Counts,
        height: int,
        width: int,
        supersample: int,
        near: ArrayLike,
        edges: Edges | None = None,
    ) -> DeepPixels:
        """Returns the RGB pixels of a tile, as `Painter.paint` does."""
        fields = self._fields
        tile = Counts._make(plane.reshape(height * supersample, -1) for plane in counts)
        away, analytic = tile.distance.astype(complex), fields.differences == ANALYTIC
        if edges and not analytic:
            fall, slope = _host_kalles.slopes(tile, edges, fields.differences)
        else:  # the count falls by one as the distance doubles
            reach, gain = abs(away) + 2.0**-60, fields.gain if analytic else math.log2(math.e)
            fall, slope = away * (gain / reach**2), (gain if analytic else gain * math.sqrt(8)) / reach
        widening, nothing = fields.widening * supersample, np.zeros(away.shape)
        if self._style.kalles:
            tints = self._tints(nothing, _host_kalles.value_of(tile, slope * widening, fields))
        else:
            tints = self._tints(self._fitted_turns(tile), (nothing.astype(np.int64), nothing))
        nears = np.interp(np.arange(height).repeat(supersample), [0, height], np.asarray(near, float))
        tints = self._shaded(tints, away / supersample, fall * widening, nears[:, None])
        tints[tile.iterations < 0] = fields.interior
        light = (tints**2).reshape(height, supersample, width, supersample, 3).mean(axis=(1, 3))
        return np.asarray(np.sqrt(light).clip(0, 1) * self._white + 0.5, self._white.dtype)
