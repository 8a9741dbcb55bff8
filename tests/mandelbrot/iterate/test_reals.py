"""The choice between doubles and float-floats, and the length of launches."""

import copy
import uuid

import pytest

from bigfix._runtime._device import Runtime
from bigfix_mandelbrot import View
from bigfix_mandelbrot._iterate import _perturb, _reals
from bigfix_mandelbrot._iterate._orbit import Orbit
from bigfix_mandelbrot._model._view import Grid
from bigfix_mandelbrot._support import _opencl


@pytest.mark.parametrize(("float_float_rate", "doubles"), [(8, False), (1.2, True), (0.1, True)])
def test_a_gpu_takes_float_floats_where_they_are_clearly_faster_and_fine_enough(
    hardware, monkeypatch, float_float_rate, doubles
):
    gpu = copy.copy(hardware)
    vars(gpu).update(gpu=True, doubles=True, identity=str(uuid.uuid4()))
    monkeypatch.setattr(_reals, "steps_a_second", lambda device, doubles: 1 if doubles else float_float_rate)
    assert _reals.use_doubles(Runtime(gpu), epsilon=2.0**-40) is doubles
    monkeypatch.delattr(_reals, "steps_a_second")  # a later run goes by the stored answer
    assert _reals.use_doubles(Runtime(gpu), epsilon=2.0**-40) is doubles
    assert _reals.use_doubles(Runtime(gpu), epsilon=2.0**-50)


@pytest.mark.parametrize("doubles", [True, False])
def test_the_benchmark_kernel_iterates_without_overflow(doubles):
    device = _opencl.runtime()
    assert _reals.steps_a_second(device, doubles) > 0
    results = device.allocate(4 * 64, "")
    _opencl.kernels(device, "benchmark.cl", DOUBLES=doubles)["benchmark"](64, 1000, results)
    assert 0 < device.download(results, 64, "f4").min() < device.download(results, 64, "f4").max() < 1


def test_launches_grow_by_the_work_that_was_surely_done_and_shrink_at_once():
    grid = Grid(View(limit=10))
    (orbit := Orbit(grid)).extend(10)
    perturber = _perturb.Perturber(orbit.reference, grid, 1e-6)
    first, budgets = perturber._budget, []
    for done, seconds in (0, 0.001), (1, 0.001), (1, 0.05), (1, 0.8):
        perturber._adapt(perturber._budget, done * perturber._budget, seconds)
        budgets.append(perturber._budget / first)
    assert budgets == pytest.approx([1, 4, 8, 1])
