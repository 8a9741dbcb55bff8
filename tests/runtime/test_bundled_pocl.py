"""The repairs of the PoCL that pip installs. Where it is installed, it has to work."""

import ctypes
from importlib import metadata
from types import SimpleNamespace

import pytest
from oracle import check_products
from processes import python

import bigfix as bf
from bigfix._runtime import _bundled_pocl
from bigfix._runtime._choice import all_devices


@pytest.fixture
def bundled():
    if not any(metadata.distributions(name="pocl-binary-distribution")):
        pytest.skip("pip installs it only on x86-64 Linux with glibc")
    (device,) = (device for device in all_devices() if _bundled_pocl.is_bundled(device.opencl))
    return device


def test_it_is_repaired_and_exact(bundled):
    assert _bundled_pocl.repair(bundled.opencl) not in (None, "generic")
    for engine in "resident", "blocked":
        with bf.options(device=bundled, engine=engine):
            check_products(384, square=False)


def test_without_a_linker_it_is_not_usable(bundled, tmp_path):
    result = python("from bigfix._cli import app; app(['devices'])", PATH=tmp_path)
    assert result.returncode in (0, 1)
    assert "not usable" in result.stdout
    assert "the linker `ld`, which is not on PATH; install the package binutils" in result.stdout


AVX2 = {"avx", "popcnt", "avx2", "bmi1", "bmi2", "f16c", "fma", "movbe"}
AVX512 = AVX2 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}


def imitation(cpu, version_ending, flags=(b"-nostartfiles", b"-shared")):
    """Returns a fake device whose memory is laid out like that PoCL's struct."""
    fields, kept = (ctypes.c_char_p * 128)(), (ctypes.c_char_p * 3)(*flags)
    fields[0x278 // 8], fields[0x280 // 8], fields[0x2B8 // 8] = b"triplet", cpu, ctypes.addressof(kept)
    platform, version = SimpleNamespace(version=_bundled_pocl.BUILD), f"pthread-triplet-{version_ending}"
    return SimpleNamespace(
        platform=platform, version=version, int_ptr=ctypes.addressof(fields), kept=(fields, kept)
    )


@pytest.mark.parametrize(
    ("detected", "features", "target"),
    [
        ("generic", AVX512, "skylake-avx512"),  # Zen 5
        ("znver3", AVX512, "skylake-avx512"),  # Zen 4
        ("znver3", AVX2, "haswell"),
        ("ivybridge", {"avx", "popcnt"}, "ivybridge"),
        ("generic", AVX2, "haswell"),
        ("generic", {"avx", "popcnt"}, "sandybridge"),
        ("generic", set(), "x86-64"),
    ],
)
def test_the_processor_that_it_compiles_for(monkeypatch, detected, features, target):
    monkeypatch.setattr(_bundled_pocl, "features", lambda: features)
    device = imitation(detected.encode(), detected)
    assert _bundled_pocl.repair(device) == _bundled_pocl.repair(device) == target


@pytest.mark.parametrize(
    "device", [imitation(b"generic", "other"), imitation(b"generic", "generic", [b"-lm"])]
)
def test_fields_that_hold_something_else_are_left_alone(device):
    before = bytes(device.kept[0])
    assert _bundled_pocl.repair(device) is None
    assert bytes(device.kept[0]) == before
