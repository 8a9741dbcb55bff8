"""From a view to the nearest minibrot."""

import math
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

import gmpy2
from gmpy2 import mpc, mpfr, mpq

from .._model._view import FAR, GUARD_BITS, Grid, View
from .._support._progress import Report, silent
from . import _limit
from ._orbit import MAX_STEPS, Orbit

NEWTON_STEPS = 40
CANDIDATES = 6  # periods that are tried from one starting point
PERIODS = 1000  # the iteration limit for a minibrot's picture, in periods
FILL = 0.7  # its zoom, where 1 would show it as zoom 1 shows the whole set
# Where the search starts, in half widths and half heights from the centre, for as long as it finds nothing.
STARTS = [(0, 0), *((x * r, y * r) for r in (0.3, 0.7) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y)]

_rough = gmpy2.context(precision=64)


class Minibrot(NamedTuple):
    view: View  # centred on its nucleus, with a zoom and a limit that show it whole
    period: int


class _Nucleus(NamedTuple):
    c: Any
    period: int
    size: Any  # beside the whole set's


def _log2(value: Any) -> float:
    return float(_rough.log2(_rough.abs(value)))


def _is_cardioid(c: Any, period: int) -> bool:
    """Whether the component at that nucleus is a minibrot's, and not a disc.

    The second derivatives of z_period, scaled to the component's size, add up to about 0 for a cardioid
    and about 1 for a disc.
    """
    z, zs = mpc(0), []
    for _ in range(period - 1):
        z = z * z + c
        zs.append(mpc(z, precision=64))
    with gmpy2.context(precision=64):
        dc, dz, dcdc, dcdz = mpc(1), mpc(1), mpc(0), mpc(0)
        for z in zs:
            dcdc, dcdz = 2 * (z * dcdc + dc * dc), 2 * (z * dcdz + dc * dz)
            dc, dz = 2 * z * dc + 1, 2 * z * dz
        shape = -(dcdc / (2 * dc) + dcdz / dz) / (dc * dz)
        return bool(abs(shape) < abs(shape - 1))


def _newton(start: tuple[Any, Any], period: int, bits: int, report: Report) -> _Nucleus | None:
    """Solves z_period(c) = 0, raising the precision to what the minibrot's size turns out to need."""
    c, phase = mpc(*start, precision=bits), "Newton's method"
    for _ in range(NEWTON_STEPS):
        with gmpy2.context(precision=bits):
            z, dc, dz, divisors = c, mpc(1), mpc(1), []
            for step in range(1, period):
                if step % 1024 == 0:
                    report(phase, step, period)
                if period % step == 0:
                    divisors.append((step, _log2(z) - _log2(dc)))
                twice = z + z
                z, dc, dz = z * z + c, twice * dc + 1, _rough.mul(dz, twice)
            if not (_log2(z) < 16 and dc):  # it has strayed from the set, and would only creep back
                return None
            move = z / dc
            c -= move
        report(phase, period, period)
        # A nucleus whose period divides this one is a root too. If we are heading for one, take its period.
        if shorter := [step for step, distance in divisors if distance <= _log2(move) + 1]:
            period = shorter[0]
            continue
        size = _rough.div(1, _rough.mul(dc, dz))
        needed = GUARD_BITS + 16 - math.floor(_log2(size))
        if _log2(move) < _log2(size) - 30 and bits >= needed:
            return _Nucleus(c, period, size)
        bits = max(bits, min(needed + 32, 2 * bits))
    return None


def _periods(grid: Grid, start: tuple[Any, Any], report: Report) -> list[int]:
    """The steps at which the orbit of a point came nearest to zero, latest first."""
    local = Grid(grid.view)
    local.centre = start
    orbit = Orbit(local, reach=1)
    orbit.extend(min(grid.view.limit or MAX_STEPS, MAX_STEPS), report)
    steps, nearness = zip((0, math.inf), *orbit.approaches, strict=True)
    marked = [steps[i] for i in range(1, len(steps) - 1) if nearness[i] < nearness[i - 1] - 0.5]
    return [steps[-1], *marked[::-1]][:CANDIDATES]


def _minibrots(grid: Grid, report: Report) -> Iterator[tuple[float, _Nucleus]]:
    """Those that the starting points lead to, with log2 of their distances from the centre in view radii."""
    for x, y in STARTS if max(map(abs, grid.centre)) < FAR else []:
        re, im = (grid.axes @ [x * grid.width / 2, y * grid.height / 2]).tolist()
        start = grid.centre[0] + grid.pitch * mpq(re), grid.centre[1] + grid.pitch * mpq(im)
        for period in _periods(grid, start, report):
            if nucleus := _newton(start, period, grid.fraction_bits + GUARD_BITS, report):
                with gmpy2.context(precision=nucleus.c.precision[0]):
                    distance = _log2(nucleus.c - mpc(*grid.centre)) - grid.log_pitch - math.log2(grid.radius)
                    cardioid = _is_cardioid(nucleus.c, nucleus.period)
                if cardioid:
                    yield distance, nucleus


def _decimal(value: Any, places: int) -> Decimal:
    return Decimal(f"{round(mpq(value) * gmpy2.mpz(10) ** places)!s}e-{places}")


def find(view: View, report: Report = silent) -> Minibrot:
    found = []
    for distance, nucleus in _minibrots(Grid(view), report):
        found.append((distance, nucleus))
        if distance <= 0:
            break
    if not found:
        raise ValueError(
            "found no minibrot near this view; move it to the edge of the set, or raise its limit"
        )
    nucleus = min(found, key=lambda item: item[0])[1]
    zoom = Decimal(f"{_rough.div(mpfr(FILL), _rough.abs(nucleus.size)):.3e}")
    places = max(0, zoom.adjusted()) + 12
    re, im = _decimal(nucleus.c.real, places), _decimal(nucleus.c.imag, places)
    limit = _limit.rounded_up(PERIODS * nucleus.period)
    return Minibrot(replace(view, re=re or 0, im=im or 0, zoom=zoom, limit=limit), nucleus.period)
