import copy
import os
import signal

import pyopencl as cl
import pytest
from hypothesis import HealthCheck, settings

# Small arrays would otherwise never meet a kernel. Threads and child processes read this too.
os.environ.setdefault("BIGFIX_ENGINE", "device")

import bigfix as bf
from bigfix._backend._cutoffs import ENGINES
from bigfix._runtime import _build
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._options import tuned

signal.signal(signal.SIGINT, signal.default_int_handler)  # which a job in the background lacks
# A context takes half a gigabyte of a GPU, and each imitated device and each compiling process has one.
contexts, new_context = {}, Hardware.new_context


def shared_context(hardware):
    if not isinstance(hardware.opencl, cl.Device):
        return new_context(hardware)
    return contexts.get(hardware.opencl) or contexts.setdefault(hardware.opencl, new_context(hardware))


Hardware.new_context = shared_context
if "PYTEST_XDIST_WORKER" in os.environ:
    _build.MOST_AT_ONCE = 2
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def hardware():
    return bf.zeros(1, bits=96).device._hardware


@pytest.fixture
def card(hardware):
    """An H100 as the planning sees it. Nothing can run on it."""
    card = copy.copy(hardware)
    vars(card).update(gpu=True, cpu=False, ptx=True, tensor_cores=True, fast_doubles=True, lanes=1)
    vars(card).update(fast_words=True, sm_75=False, ifma=False)
    vars(card).update(units=132, local_memory=49152, largest_group=1024, warpgroup_memory=226 * 1024)
    return card


@pytest.fixture
def tensor_cores(hardware):
    if not hardware.tensor_cores:
        pytest.skip("needs an NVIDIA card with integer tensor cores")


@pytest.fixture(params=ENGINES)
def engine(request, hardware):
    """Runs the test on each engine of the chosen device. Even short factors are transformed."""
    if request.param == "tensor":
        request.getfixturevalue("tensor_cores")
    if request.param == "doubles" and (hardware.gpu or not hardware.doubles):
        pytest.skip("needs a CPU with doubles")
    if request.param == "ifma" and hardware.gpu:
        pytest.skip("needs a CPU")
    if request.param == "warpgroup" and not hardware.warpgroup_memory:
        pytest.skip("needs an NVIDIA card of sm_90")
    with bf.options(engine=request.param), tuned(**{"shortest": 6} if request.param == "transform" else {}):
        yield request.param


def pytest_generate_tests(metafunc):
    markers = [marker.name for marker in metafunc.definition.iter_markers() if marker.name.startswith("on_")]
    if markers[:1] == ["on_both"] and "engine" not in metafunc.fixturenames:
        metafunc.parametrize("_side", ["device", "host"], indirect=True)


@pytest.fixture(autouse=True)
def _side(request):
    """Runs a test on the device, unless it has a marker of pyproject.toml. The closest one counts."""
    names = {"on_host": "host", "on_device": "device", "on_either": "auto"}
    marked = [names[marker.name] for marker in request.node.iter_markers() if marker.name in names]
    with bf.options(engine=getattr(request, "param", None) or next(iter(marked), None)):
        yield
