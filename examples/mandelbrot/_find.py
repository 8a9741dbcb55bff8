"""From a view to the nearest minibrot."""

import math
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

import gmpy2
from gmpy2 import mpc, mpfr, mpq

from . import _limit
from ._orbit import Orbit
from ._progress import Report, silent
from ._view import FAR, GUARD_BITS, Grid, View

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
    c, stage = mpc(*start, precision=bits), f"Newton's method, period {period:,}"
    for attempt in range(NEWTON_STEPS):
        with gmpy2.context(precision=bits):
            z, dc, dz = c, mpc(1), mpc(1)
            for step in range(1, period):
                if step % 1024 == 0:
                    report(stage, attempt * period + step, None)
                twice = z + z
                z, dc, dz = z * z + c, twice * dc + 1, _rough.mul(dz, twice)
            if not (gmpy2.is_finite(z) and gmpy2.is_finite(dz) and dz and dc):
                return None
            move, size = z / dc, _rough.div(1, _rough.mul(dc, dz))
            c -= move
            if abs(c) > 2:
                return None
        needed = GUARD_BITS + 16 - math.floor(_log2(size))
        if _log2(move) < _log2(size) - 30 and bits >= needed:
            report(stage, 1, 1)
            # Near a nucleus whose period divides this one, dz is tiny, and the size comes out huge.
            return _Nucleus(c, period, size) if _log2(dz) > -8 else None
        bits = max(bits, min(needed + 32, 2 * bits))
    return None


def _search(grid: Grid, start: tuple[Any, Any], report: Report) -> list[tuple[float, _Nucleus]]:
    """Minibrots near a point, with their distances from the centre in view radii, up to one in the view."""
    local = Grid(grid.view)
    local.centre = start
    radius = grid.log_pitch + math.log2(grid.radius)
    orbit = Orbit(local, reach=1)
    orbit.extend(grid.view.limit or 2**62, report)
    periods = [period for period, _ in orbit.approaches[::-1][:CANDIDATES]]
    found = []
    for period in periods:
        if nucleus := _newton(start, period, grid.fraction_bits + GUARD_BITS, report):
            with gmpy2.context(precision=nucleus.c.precision[0]):
                if _is_cardioid(nucleus.c, period):
                    found.append((_log2(nucleus.c - mpc(*grid.centre)) - radius, nucleus))
                    if found[-1][0] <= 0:
                        break
    return found


def _decimal(value: Any, places: int) -> Decimal:
    return Decimal(f"{round(mpq(value) * gmpy2.mpz(10) ** places)!s}e-{places}")


def find(view: View, report: Report = silent) -> Minibrot:
    grid = Grid(view)
    found: list[tuple[float, _Nucleus]] = []
    for x, y in STARTS if max(map(abs, grid.centre)) < FAR else []:
        re, im = (grid.axes @ [x * grid.width / 2, y * grid.height / 2]).tolist()
        start = grid.centre[0] + grid.pitch * mpq(re), grid.centre[1] + grid.pitch * mpq(im)
        found += _search(grid, start, report)
        if any(distance <= 0 for distance, _ in found):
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
