"""Choosing and opening a device, its memory, and use from threads and forked processes."""

import copy
import os
import pickle
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pyopencl as cl
import pytest
from click.testing import CliRunner
from oracle import check_products
from processes import python

import bigfix as bf
from bigfix._cli import app
from bigfix._runtime import _choice, _compile, _options, _probe, _source
from bigfix._runtime._choice import Device, runtime


def test_the_command_lists_the_choice():
    device, result = bf.zeros(1, bits=96).device, CliRunner().invoke(app, ["devices"])
    assert result.exit_code == 0
    assert f"chosen: {device.index}: {device.name}" in result.output
    assert "GiB an array" in result.output
    assert device in bf.devices()


def test_pyopencl_ctx_is_honoured(monkeypatch):
    """A better device is listed first, so that the variable has something to overrule."""
    cpu = bf.zeros(1, bits=96, device="cpu").device
    gpu = copy.copy(cpu._hardware)
    vars(gpu).update(gpu=True, cpu=False, opencl=SimpleNamespace(host_unified_memory=False))
    monkeypatch.setattr(_choice, "_devices", [Device(0, gpu), cpu])
    monkeypatch.setattr(_choice, "_chosen", {})
    monkeypatch.setenv("PYOPENCL_CTX", "nonesuch")
    with pytest.raises(RuntimeError, match="PYOPENCL_CTX='nonesuch' names no device"):
        bf.zeros(1, bits=96)
    platform = cpu.opencl.platform
    answer = f"{cl.get_platforms().index(platform)}:{platform.get_devices().index(cpu.opencl)}"
    monkeypatch.setenv("PYOPENCL_CTX", answer)
    assert bf.zeros(1, bits=96).device is cpu


def test_without_a_driver_the_error_names_the_package():
    result = python("import pyopencl; pyopencl.get_platforms = list; bf.zeros(1, bits=96)", PYOPENCL_CTX="")
    assert "found no OpenCL device" in result.stderr
    assert "pocl-opencl-icd" in result.stderr
    assert "intel-opencl-rt" in result.stderr


def test_a_driver_that_cannot_compile_names_the_package():
    result = python("bf.zeros(1, bits=96, device='cpu')", PYOPENCL_BUILD_OPTIONS="-Dint=nonsense")
    assert "cannot compile for" in result.stderr
    assert "pocl-opencl-icd" in result.stderr


def test_a_driver_that_computes_wrongly_is_refused(monkeypatch):
    cpu, read = bf.zeros(1, bits=96, device="cpu").device, _source.read
    monkeypatch.setattr(_source, "read", lambda *path: read(*path).replace("* WIDEN(y)", "+ WIDEN(y)"))
    with pytest.raises(RuntimeError, match=r"a test kernel gave wrong results.*pocl-opencl-icd"):
        bf.zeros(1, bits=96, device=Device(99, cpu._hardware))


def test_a_gpu_that_cannot_compile_gives_way_to_the_cpu(monkeypatch):
    cpu = bf.zeros(1, bits=96, device="cpu").device
    old_gpu = copy.copy(cpu._hardware)
    vars(old_gpu).update(name="Old GPU", gpu=True, cpu=False, identity="one that has never passed")

    def refuse(context, hardware, source):
        raise RuntimeError("error: OpenCL C 1.1 does not support the 'static' storage class specifier")

    monkeypatch.setattr(_compile, "from_source", refuse)
    monkeypatch.setattr(_choice, "_devices", [Device(0, old_gpu), cpu])
    monkeypatch.setattr(_choice, "_chosen", {})
    monkeypatch.delenv("PYOPENCL_CTX", raising=False)
    with pytest.warns(
        RuntimeWarning, match=f"cannot compile for Old GPU .*'static'.* runs on {re.escape(cpu.name)}"
    ):
        assert bf.zeros(0, bits=96).device is cpu
    assert bf.devices() == [cpu]
    with pytest.raises(RuntimeError, match="cannot compile for Old GPU"):
        bf.zeros(1, bits=96, device="gpu")


def test_a_device_that_has_passed_is_not_probed_again(hardware, monkeypatch):
    monkeypatch.setattr(_probe, "kernels", None)
    assert runtime(Device(99, hardware)).hardware is hardware


def test_every_usable_device_is_exact():
    for device in bf.devices():
        for engine in "resident", "blocked":
            with bf.options(device=device, engine=engine):
                check_products(384, square=False)


@pytest.mark.parametrize(
    ("option", "value"),
    [("device", "tpu"), ("device", 99), ("device", -1), ("engine", "fast"), ("layout", "x")],
)
def test_bad_options(option, value):
    with pytest.raises(ValueError, match=f"{option} must be .* not {value!r}"), bf.options(**{option: value}):
        pass


def test_an_engine_that_cannot_take_the_width():
    with (
        pytest.raises(ValueError, match="resident engine takes up to 3,168 bits"),
        bf.options(engine="resident"),
    ):
        bf.square(bf.array([1], bits=6144))


def test_devices_do_not_mix():
    a = bf.array([1, 4000], bits=96)
    other = Device(99, a.device._hardware)
    b = (a * a).to_device(other)
    with pytest.raises(ValueError, match="different devices"):
        a + b
    with pytest.raises(ValueError, match="to_device"):
        a[:] = b
    assert bf.isvalid(b).tolist() == [True, False]
    assert (b.to_device(a.device.index) + a)[0].to_ints() == 2


def test_an_array_too_large_gives_both_sizes():
    with pytest.raises(MemoryError, match=r"needs 49,000,000,003,136 bytes, but .* at most [\d,]+"):
        bf.zeros(10**12, bits=384)
    with pytest.raises(MemoryError):
        bf.zeros((10**6, 1), bits=96) * bf.zeros(10**6, bits=96)


def test_memory_is_given_back_without_the_garbage_collector():
    device = runtime(bf.zeros(1, bits=96).device)
    before = device.bytes_in_use
    a = bf.random(10_000, bits=384)
    b = bf.fuse(lambda x: bf.fori_loop(0, 2, lambda i, z: z * x, x))(a) * a
    assert device.bytes_in_use >= before + 2 * a.nbytes
    del a, b
    assert device.bytes_in_use <= before


def test_threads():
    power = bf.fuse(lambda x, n: bf.fori_loop(0, n, lambda i, z: z * x, 1))

    def work(k):
        a = bf.from_ints(range(k, k + 100))
        return all((power(a, n) * a).to_ints() == [x ** (n + 1) for x in range(k, k + 100)] for n in range(9))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(32)))


def test_options_belong_to_one_thread():
    seen = []
    with bf.options(engine="blocked"):
        thread = threading.Thread(target=lambda: seen.append(_options.current().engine))
        thread.start()
        thread.join()
    assert seen == [os.environ["BIGFIX_ENGINE"]]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_use_after_fork():
    result = python("""
        import os
        a = bf.array([3], bits=96)
        if os.fork() == 0:
            for use in (lambda: a * a, a.to_raw, lambda: bf.zeros(1, bits=96), bf.synchronize):
                try:
                    use()
                except RuntimeError as error:
                    print("spawn" in str(error), flush=True)
            print("unreadable" in repr(a), flush=True)
            os._exit(0)
        os.wait()
        print((a * a).to_ints())
    """)
    assert result.stdout.split() == ["True"] * 5 + ["[9]"]


def test_an_endless_loop_can_be_interrupted():
    result = python("""
        import _thread, threading
        spin = bf.fuse(lambda x, stop: bf.while_loop(lambda z: z < stop, lambda z: z * z, x))
        a = bf.ones(100, bits=192)
        spin(a, 0)
        threading.Timer(0.3, _thread.interrupt_main).start()
        try:
            spin(a, 2)
        except KeyboardInterrupt:
            print((a + a)[0].to_ints())
    """)
    assert result.stdout == "2\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_pool_raises_in_the_task():
    result = python("""
        import multiprocessing
        a = bf.complex_array([3, 4], bits=96)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(len, [a]))
            pool.map(bf.square, [a, a.real])
    """)
    assert result.stdout == "2\n"
    assert "RuntimeError: OpenCL cannot be used after fork()" in result.stderr.splitlines()[-1]


def test_an_array_that_was_unpickled_without_room_works_once_there_is_some(hardware, monkeypatch):
    data = pickle.dumps(bf.array([3, 4], bits=96))
    with monkeypatch.context() as patch:
        patch.setattr(hardware, "largest_buffer", 1)
        a = pickle.loads(data)
        with pytest.raises(MemoryError, match="can give at most 1"):
            a * a
    assert (a * a).to_ints() == [9, 16]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
def test_memory_that_the_system_refuses():
    result = python("""
        import psutil, resource
        with bf.options(device="cpu"):
            column, row = bf.zeros((10**4, 1), bits=96), bf.zeros(10**4, bits=96)
            column[:2] * row[:2]
            resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**29, -1))
            for make in (lambda: bf.zeros(10**8, bits=96), lambda: column * row):
                try:
                    make()
                except MemoryError as error:
                    print("needs 1,300,000,832 bytes" in str(error))
            print((row + 1)[0].to_ints())
    """)
    assert result.stdout.split() == ["True", "True", "1"]


def test_a_constant_of_all_ones_survives_the_compiler():
    """Left alone, Intel's runtime gives 0 and 1 here with AVX-512."""
    moduli = [2**127 - 1, 2**127 - 2]
    inverses = bf.invmod(bf.from_ints([1000003] * 2), bf.from_ints(moduli))
    assert inverses.to_ints() == [pow(1000003, -1, m) for m in moduli]


@pytest.mark.parametrize(
    ("version", "options"),
    [
        ("18.1.0.0920", "-theirs"),
        ("2026.21.7.0.24_160000", "-theirs"),
        ("2026.22.10.0.01_160000", "-theirs -disable-x86-scalar-to-vector"),
        ("2027.23.1.0.02_160000.xmain-hotfix", "-theirs -disable-x86-scalar-to-vector"),
    ],
)
def test_only_a_runtime_of_intel_that_has_the_faulty_pass_gets_its_option(
    hardware, monkeypatch, version, options
):
    platform = SimpleNamespace(name="Intel(R) OpenCL")
    intel = copy.copy(hardware)
    intel.opencl = SimpleNamespace(platform=platform, type=cl.device_type.CPU, driver_version=version)
    monkeypatch.setenv("CL_CONFIG_LLVM_OPTIONS", "-theirs")
    monkeypatch.setattr(cl, "Context", lambda devices: os.environ["CL_CONFIG_LLVM_OPTIONS"])
    assert intel.new_context() == intel.new_context() == options
