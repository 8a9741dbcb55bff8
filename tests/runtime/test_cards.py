"""Lesser cards, older drivers, and cards that OpenCL does not list."""

import re
import uuid
from types import SimpleNamespace

import pyopencl as cl
import pytest
from miscompiling import RESIDENT, faulty_device
from processes import python

import bigfix as bf
from bigfix._runtime import _choice, _drivers, _probe
from bigfix._runtime._compile import Refused
from bigfix._runtime._hardware import Hardware

H100 = SimpleNamespace(
    name="NVIDIA H100",
    platform=SimpleNamespace(name="NVIDIA CUDA", version="OpenCL 3.0"),
    type=cl.device_type.GPU,
    version="OpenCL 3.0",
    driver_version="580",
    extensions="cl_khr_fp64",
    compute_capability_major_nv=9,
    compute_capability_minor_nv=0,
    local_mem_size=49152,
    max_work_group_size=1024,
    max_compute_units=132,
    max_clock_frequency=1980,
    global_mem_size=80 << 30,
    max_mem_alloc_size=20 << 30,
    max_parameter_size=4352,
    native_vector_width_long=1,
)


@pytest.mark.parametrize(
    ("target", "features"),
    [
        ("", (True, True, True, 226, 48, 1024)),
        ("sm_89", (True, True, False, 0, 48, 1024)),
        (" SM_75 ", (True, True, False, 0, 48, 1024)),
        ("sm_70", (True, False, True, 0, 48, 1024)),
        ("portable", (False, False, False, 0, 32, 256)),
    ],
)
def test_a_card_is_planned_as_its_target(target, features, monkeypatch):
    monkeypatch.setenv("BIGFIX_TARGET", target)
    card = Hardware(0, H100)
    memories = card.warpgroup_memory >> 10, card.local_memory >> 10
    assert (card.ptx, card.tensor_cores, card.fast_doubles, *memories, card.largest_group) == features


def test_a_target_gives_no_card_more_than_it_has(monkeypatch):
    monkeypatch.setenv("BIGFIX_TARGET", "sm_89")
    assert not Hardware(0, SimpleNamespace(**vars(H100) | {"compute_capability_major_nv": 6})).tensor_cores


@pytest.mark.parametrize(
    ("name", "has_them"),
    [("Tesla T4", True), ("GeForce RTX 2060", True), ("GeForce GTX 1660 Ti", False), ("NVIDIA T1000", False)],
)
def test_only_the_larger_chips_of_turing_have_tensor_cores(name, has_them, monkeypatch):
    monkeypatch.delenv("BIGFIX_TARGET", raising=False)
    turing = {"name": name, "compute_capability_major_nv": 7, "compute_capability_minor_nv": 5}
    assert Hardware(0, SimpleNamespace(**vars(H100) | turing)).tensor_cores == has_them


def test_an_unknown_target_is_refused():
    result = python("from bigfix._cli import app; app(['devices'])", BIGFIX_TARGET="sm_61")
    assert result.stderr == "error: BIGFIX_TARGET must be one of portable, sm_70, sm_75, sm_89, not 'sm_61'\n"


@pytest.mark.parametrize(("most", "kept"), [(2**20, 226 << 10), (48 << 10, 48 << 10), (0, 0)])
def test_an_older_driver_loses_only_what_it_refuses_and_is_asked_once(most, kept, monkeypatch):
    opened = _choice.runtime(faulty_device("nothing at all", ""))
    hardware, build = opened.hardware, _probe.kernels

    def built(runtime, path, SLOT_WORDS=0, **macros):
        if most < 4 * SLOT_WORDS:
            raise Refused("uses too much shared data")
        return build(runtime, "probe.cl", **macros)

    hardware.identity += str(uuid.uuid4())
    for kernels in built, None:
        monkeypatch.setattr(_probe, "kernels", kernels)
        hardware.warpgroup_memory, hardware.fast_doubles = 226 << 10, False
        _probe.examine(opened)
        assert (hardware.warpgroup_memory, hardware.large_local_memory) == (kept, kept > 48 << 10)


def test_a_refused_kernel_gives_way_to_another_engine():
    device = faulty_device("nothing at all", "")
    opened, refused = _choice.runtime(device), []
    build = opened._built

    def built(sources, slow):
        refused.extend(source for source in sources if RESIDENT in source)
        if RESIDENT in sources[0]:
            raise Refused("no")
        return build(sources, slow)

    opened._built = built
    a = bf.from_ints([3, -4], device=device)
    assert (a * a).to_ints() == [9, 16]
    assert refused
    with bf.options(engine="resident"), pytest.raises(ValueError, match="resident engine does not build"):
        a * a


@pytest.mark.parametrize(("node", "maker"), [("dev/nvidia0", "NVIDIA"), ("dev/dri/renderD128", "AMD")])
def test_a_gpu_that_opencl_does_not_list_is_named(node, maker, hardware, tmp_path, monkeypatch):
    if hardware.gpu:
        pytest.skip("a GPU is chosen here")
    for name in node, "sys/class/drm/renderD128/device/vendor":
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("0x1002\n")
    monkeypatch.setattr(_drivers, "SYSTEM", tmp_path)
    for name in "PYOPENCL_CTX", "CUDA_VISIBLE_DEVICES":
        monkeypatch.delenv(name, raising=False)
    with pytest.warns(
        RuntimeWarning, match=f"an {maker} GPU that OpenCL does not .*{re.escape(hardware.name)}"
    ):
        _choice._best(None)
    _choice._best("cpu")  # which is no surprise
