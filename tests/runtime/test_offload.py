"""Where a user's program runs by default: what stays on the host, and how kernels take over."""

import os
import sys
import textwrap

import pytest
from processes import python

NO_DRIVER = {
    "no platform": "import pyopencl; pyopencl.get_platforms = list",
    "no loader": "import sys; sys.modules['pyopencl'] = None",
}
# `waits` lists the compiles that the program has waited for, and `trips` the arrays that changed sides.
WATCHING = """
    import threading
    from bigfix._memory._storage import Memory
    from bigfix._runtime._build import Builder

    waits, trips = [], []

    def watch(kind, name, calls):
        method = getattr(kind, name)

        def watched(*arguments, **options):
            if threading.current_thread() is threading.main_thread():
                calls.append(name)
            return method(*arguments, **options)

        setattr(kind, name, watched)

    watch(Builder, "_wait", waits), watch(Memory, "read", trips), watch(Memory, "write", trips)
    on_device = lambda a: a._view.memory.values is None
"""


@pytest.fixture
def user(tmp_path):
    """Runs code as a user does for the first time, and returns the words that it prints and its warnings."""

    def run(code, before="", **environment):
        program = "\n".join(map(textwrap.dedent, (before, WATCHING, code)))
        settings = {"BIGFIX_ENGINE": "", "PYOPENCL_CTX": "", "POCL_CACHE_DIR": tmp_path / "pocl"}
        result = python(program, XDG_CACHE_HOME=tmp_path, CUDA_CACHE_PATH=tmp_path, **settings | environment)
        assert not result.returncode, result.stderr
        return result.stdout.split(), result.stderr

    return run


def test_a_script_of_small_calls_does_not_load_opencl(user, tmp_path):
    words, errors = user("""
        import pickle, sys, numpy as np
        a = bf.array([[2, 1], [1, 3]], digits=100)
        x = np.linalg.solve(a, bf.exp(bf.log(a @ [4, 5])))
        steps = bf.while_loop(lambda s: s[0] < 100, lambda s: (s[0] * 2, s[1] + 1), (x, 0))[1]
        ordered = pickle.loads(pickle.dumps(np.sort(np.append(np.rint(x), a.sum()))))
        squares = bf.from_words(bf.stream(bf.square, ordered.to_words()))
        print(*squares.to_ints(), *steps.tolist(), bf.powmod(bf.from_ints(3), 2**999, 2**1000).to_ints())
        print("pyopencl" in sys.modules)
    """)
    assert (words, errors) == (["16", "25", "49", "5", "5", "1", "False"], "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("hidden", NO_DRIVER)
def test_without_a_driver_the_host_does_all_and_says_so_once(user, hidden):
    code = """
        n = bf.arange(300_000).astype(bits=96, int_bits=96)
        print((n * n).sum().to_ints(), bf.stream(bf.square, n.to_words(), int_bits=96)[-1, 0], bf.devices())
        print(n.device.kind, n[:2].nbytes)
        try:
            with bf.options(engine="device"):
                n + 1
        except RuntimeError as error:
            print("pocl-opencl-icd" in str(error))
    """
    words, errors = user(code, NO_DRIVER[hidden], PYTHONWARNINGS="always")
    assert words == [
        str(sum(k * k for k in range(300_000))),
        str(299_999**2 % 2**32),
        "[]",
        "cpu",
        "26",
        "True",
    ]
    assert errors.count("bigfix computes on the host alone") == 1
    assert "pocl-opencl-icd" in errors


def test_a_loop_earns_its_kernels_without_waiting_and_then_keeps_its_arrays_there(user):
    words, _ = user("""
        x, steps, quiet = bf.from_ints(range(3000)), 0, 0
        while quiet < 50:
            before = len(trips)
            x = (x * 5 + x[::-1]) & 0xFFFF
            steps, quiet = steps + 1, quiet + 1 if on_device(x) and len(trips) == before else 0
        print(len(waits))
        import numpy as np
        model = np.arange(3000)
        for _ in range(steps):
            model = (model * 5 + model[::-1]) & 0xFFFF
        print(x.to_ints() == model.tolist())
    """)
    assert words == ["0", "True"]


def test_a_call_waits_where_that_is_quicker_and_says_so_in_a_notebook(user):
    words, errors = user("""
        import sys
        from bigfix._runtime import _build
        sys.modules["ipykernel"], _build.QUIET_SECONDS = sys, 0
        total = bf.fori_loop(0, 20_000_000, lambda i, total: total + i, bf.from_ints(0))
        print(bool(waits), on_device(total), total.to_ints())
    """)
    assert words == ["True", "True", str(20_000_000 * 19_999_999 // 2)]
    assert "bigfix: compiling for" in errors


@pytest.mark.skipif(sys.platform != "linux", reason="looks for the child in /proc")
def test_a_process_ends_in_the_middle_of_a_compile(user):
    words, errors = user("""
        from bigfix._runtime._compiler_process import CompilerProcess
        endless = "#define A0\\n" + "".join(f"#define A{n + 1} A{n} A{n}\\n" for n in range(60)) + "A60"
        compile, children = CompilerProcess.compile, []
        CompilerProcess.compile = lambda self, _: children.append(self._process.pid) or compile(self, endless)
        x = bf.from_ints(range(3000))
        while not children:
            x * x
        print(children[0], len(waits), (x * x)[-1].to_ints())
    """)
    assert (words[1:], errors) == (["0", str(2999**2)], "")
    assert not os.path.exists(f"/proc/{words[0]}")


def test_a_compile_that_fails_in_the_background_is_tried_once_and_harms_nothing(user):
    words, errors = user("""
        from bigfix._runtime._compiler_process import CompilerProcess
        bf.devices()
        compile, tries = CompilerProcess.compile, []
        CompilerProcess.compile = lambda self, source: tries.append(source) or compile(self, "nonsense")
        x, builder = bf.from_ints(range(3000)), bf.zeros(0, bits=96).device._runtime._builder
        while not tries or builder._background:
            x * x
        for _ in range(300):
            y = x * x
        print(len(tries), on_device(y), y[-1].to_ints())
    """)
    assert (words, errors) == (["1", "False", str(2999**2)], "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_pool_computes_on_the_host(user):
    words, _ = user("""
        import multiprocessing
        bf.devices()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(*pool.apply(bf.square, [bf.array([3, 4], bits=96)]).to_ints())
    """)
    assert words == ["9", "16"]


def test_a_bad_default_engine_is_named():
    assert (
        "BIGFIX_ENGINE must be one of auto, host, device, not 'gpu'" in python("", BIGFIX_ENGINE="gpu").stderr
    )
