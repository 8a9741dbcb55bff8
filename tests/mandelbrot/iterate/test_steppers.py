"""Every stepper keeps the same contract, and is compared with an orbit in MPC's floating point."""

import json
import random
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import gmpy2
import pytest
from gmpy2 import mpc, mpq
from mandelbrot_tools import assert_exact

import bigfix as bf
import bigfix_mandelbrot as mb
from bigfix_mandelbrot import View
from bigfix_mandelbrot._iterate import _auto_stepper, _fused_stepper, _gpu_stepper, _ntt_operands
from bigfix_mandelbrot._iterate._auto_stepper import LONG_ORBIT, AutoStepper
from bigfix_mandelbrot._iterate._fused_stepper import FusedStepper
from bigfix_mandelbrot._iterate._gmp_stepper import GmpStepper
from bigfix_mandelbrot._iterate._ntt_stepper import BLOCK_BITS, NttStepper
from bigfix_mandelbrot._iterate._simd_stepper import FftStepper, SimdStepper
from bigfix_mandelbrot._iterate._stepper import OrbitState, log_sizes
from bigfix_mandelbrot._jobs import _still
from bigfix_mandelbrot._model._recipe import Recipe
from bigfix_mandelbrot._model._view import Grid
from bigfix_mandelbrot._support import _opencl
from bigfix_mandelbrot._support._progress import silent

ON_A_GPU = {"fused": FusedStepper, "ntt": NttStepper}


def cpu():
    if not any(device.kind == "cpu" for device in bf.devices()):
        pytest.skip("there is no CPU device")
    return _opencl.runtime("cpu")


@pytest.fixture(autouse=True)
def short_lookahead(monkeypatch):
    """Makes orbits of a thousand bits too precise for the lookahead, as real ones on a GPU are."""
    monkeypatch.setattr(_gpu_stepper, "LOOKAHEAD_BITS", 300)
    monkeypatch.setattr(_fused_stepper, "HALVINGS", 1)


@pytest.fixture(params=["gmp", "simd", "fft", *ON_A_GPU])
def stepper(request):
    if request.param in ON_A_GPU:
        return ON_A_GPU[request.param](lookahead=AutoStepper(LONG_ORBIT))
    if request.param == "gmp":
        return GmpStepper()
    return (SimdStepper if request.param == "simd" else FftStepper)(cpu())


def test_each_stepper_follows_the_exact_orbit(stepper):
    """Runs for two and a half periods of a minibrot, each of which passes very close to zero."""
    on_a_gpu = isinstance(stepper, _gpu_stepper.GpuStepper)
    found = mb.find(View(0, 1, "1e150" if on_a_gpu else "1e700"))
    grid, most = Grid(found.view), found.period * 3 // 4
    state, calls = OrbitState(grid.centre, grid.fraction_bits + 100), []
    while sum(len(each.points) for each in calls) < 2.5 * found.period:
        calls.append(stepper.advance(state, most, True))
        assert 1 <= len(calls[-1].points) <= most
    assert 5 < len(calls) < 30 if on_a_gpu else len(calls) == 4
    with gmpy2.context(precision=4 * grid.fraction_bits):
        c, z = mpc(*grid.centre), mpc(0)
        for points, seeds in calls:
            for (x, y, exponent, _), seed in zip(points.tolist(), seeds.tolist(), strict=True):
                z = z * z + c
                assert abs(mpc(x, y) * gmpy2.exp2(exponent) / z - 1) < 1e-15
                error = abs(mpc(*((int(high) << 60) + int(low) for high, low in seed[:2])) - z * 2**120)
                assert error < (2**7 if on_a_gpu else 2**40)
        assert abs(mpc(*state.exact_z) - z) < 2**-80


@pytest.mark.parametrize(
    ("kind", "bits"),
    [(SimdStepper, bits) for bits in (120, 1500, 1620, 1740, 1800, 25_800)]
    + [(FftStepper, bits) for bits in (300, 7000, 9000, 11_000, 13_000, 15_000, 184_200)],
)
def test_the_simd_steppers_keep_every_bit(kind, bits):
    """The widths take each size of block and count of rows. The least digits make the largest columns."""
    extreme = mpq(-(2 ** (kind.digits.bits - 1)), 2**kind.digits.bits - 1)
    for c in (extreme, extreme), (extreme, -extreme), (mpq(-1, 3), mpq(1, 7)):
        state, (x, y) = OrbitState(c, bits), (0, 0)
        points = kind(cpu()).advance(state, 6, False).points
        for _ in points:
            x, y = x * x - y * y + c[0], 2 * x * y + c[1]
        assert abs(state.exact_z[0] - x) + abs(state.exact_z[1] - y) < mpq(1, 2 ** (bits - 8))
        assert points[-1]["x"] * 2.0 ** points[-1]["exponent"] == pytest.approx(float(x), 1e-15)


@pytest.mark.parametrize("fft_bits", [0, 1500, 10**6])
def test_the_simd_steppers_drop_bits_and_take_them_up_again(monkeypatch, fft_bits):
    monkeypatch.setattr(_auto_stepper, "FFT_BITS", fft_bits)
    monkeypatch.setattr(
        _auto_stepper.AutoStepper, "__init__", lambda self, taken: setattr(self, "taken", LONG_ORBIT)
    )
    found = mb.find(View(0, 1, "1e400", 4, 3)).view
    assert_exact(mb.render(replace(found.zoomed("1e-100"), limit=6000)))


@pytest.mark.parametrize("kind", [SimdStepper, FftStepper])
def test_a_seed_follows_from_the_last_even_where_the_gain_has_passed_the_precision(kind):
    """On this chaotic orbit, a step soon keeps the fewest bits."""
    state = OrbitState((mpq(-19, 10), mpq(0)), 180)
    seeds = kind(cpu()).advance(state, 1000, True).seeds["x"]
    assert state.log_gain > 300
    assert abs(seeds[:, 1]).max() <= 2**59
    xs = [mpq((high << 60) + low, 2**120) for high, low in seeds.tolist()]
    assert max(abs(x * x - mpq(19, 10) - after) for x, after in pairwise(xs)) < 2.0**-116


def test_a_restored_state_goes_on_to_the_same_bits():
    """The gain has grown by the time of the checkpoint, and decides which low bits later steps drop."""
    first, second = (OrbitState((mpq(1, 3 << 500), mpq(1)), 1000) for _ in range(2))
    GmpStepper().advance(first, 100, False)
    second.restore(*json.loads(json.dumps(first.saved())))
    for state in first, second:
        GmpStepper().advance(state, 100, False)
    assert first.exact_z == second.exact_z


def test_each_stepper_stops_after_an_escape(stepper):
    state, sizes = OrbitState((mpq(1), mpq(0)), 1000), []
    while not sizes or sizes[-1] < 25:
        sizes += (2 ** log_sizes(stepper.advance(state, 50, False).points)).tolist()
    assert sizes == pytest.approx([1, 2, 5, 26])
    assert state.exact_z == (26, 0)


@pytest.mark.parametrize(
    ("bits", "taken", "gpu", "tensor_cores", "expected"),
    [
        (600, 100, True, True, []),
        (600, LONG_ORBIT, True, True, [SimdStepper]),
        (9000, LONG_ORBIT, True, True, [SimdStepper]),
        (11_000, LONG_ORBIT, True, True, [FftStepper]),
        (30_000, 100, True, True, []),
        (30_000, LONG_ORBIT, True, True, [FusedStepper, FftStepper]),
        (30_000, LONG_ORBIT, True, False, [FftStepper]),
        (90_000, LONG_ORBIT, True, False, [NttStepper, FftStepper]),
        (200_000, LONG_ORBIT, True, True, [NttStepper]),
        (200_000, LONG_ORBIT, False, False, []),
    ],
)
def test_the_choice_of_a_stepper(monkeypatch, bits, taken, gpu, tensor_cores, expected):
    device = SimpleNamespace(hardware=SimpleNamespace(gpu=gpu, tensor_cores=tensor_cores))
    monkeypatch.setattr(_opencl, "runtime", lambda: device)
    monkeypatch.setattr(_auto_stepper, "cpu_with_doubles", lambda: device)
    chosen = AutoStepper(taken)._faster_than_gmp(OrbitState((mpq(0), mpq(0)), bits))
    assert list(map(type, chosen)) == expected


@pytest.mark.parametrize("blocks", [1, 31, 127, 128, 1100, 13_600])
def test_the_ntt_steps_to_within_an_ulp(blocks):
    """Takes random digits, and the largest of either sign, whose products add up."""
    bits, rng = blocks * BLOCK_BITS, random.Random(blocks)
    lowest = -_ntt_operands._halves(4 * blocks)
    largest = -lowest - _ntt_operands._halves(4 * blocks) // _ntt_operands.HALF
    cx, cy, *other = (gmpy2.mpz(rng.getrandbits(bits + 2)) - (2 << bits) for _ in range(4))
    for start in other, [lowest, lowest], [largest, lowest], [0, 0]:
        x, y = start
        for steps in 1, 2:  # the second step begins with the digits that the first has left
            exact = (x * x - y * y >> bits) + cx, (2 * x * y >> bits) + cy
            x, y = NttStepper(lookahead=None).iterate(start, [cx, cy], bits, steps)
            assert max(abs(x - exact[0]), abs(y - exact[1])) <= 1


@pytest.mark.parametrize("name", ON_A_GPU)
def test_a_picture_from_a_gpu_orbit_that_narrows_and_ends_in_an_escape(monkeypatch, name):
    stepper, widths = ON_A_GPU[name](lookahead=GmpStepper()), []
    iterate = stepper.iterate
    monkeypatch.setattr(stepper, "iterate", lambda *given: widths.append(given[2]) or iterate(*given))
    monkeypatch.setattr(AutoStepper, "_faster_than_gmp", lambda self, state: [stepper])
    view = View("1e-298", 1, "1e300", 5, 3, 2000)
    orbit = _still.reference(Recipe(replace(view, re="1e-280")), silent)[1]
    before, last = 2 ** log_sizes(orbit.points[-2:])
    assert before < 25 < last
    assert widths[-1] < 0.6 * widths[0]
    assert_exact(mb.render(view))
