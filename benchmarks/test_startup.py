"""What a first call costs beyond a second, in a new process, with the caches empty and then filled."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import sys, time, bigfix as bf

def steps(x, c, count):
    for _ in range(count):
        x = x * x - c
    return x

bits, work = int(sys.argv[1]), eval(sys.argv[2])
size = min(2**25 // bits, 2**41 // bits**2 + 1)
a, b = (bf.from_raw([n << bits - 24] * size, bits=bits) for n in (2, -1))
times = [time.perf_counter()]
for _ in "first", "second":
    c = work(a, b)
    bf.synchronize()
    times.append(time.perf_counter())
print((times[1] - times[0]) - (times[2] - times[1]))
assert c[-1].to_ints() == int(sys.argv[3])
"""


@pytest.fixture
def first_call(report, tmp_path):
    def measure(bits, work, expected):
        caches = dict.fromkeys(["XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"], str(tmp_path))
        command = [sys.executable, "-c", SCRIPT, str(bits), work, str(expected)]
        for state in ("cold", "cached"):
            report(float(subprocess.check_output(command, env=os.environ | caches)), f"s {state}")

    return measure


WIDTHS = [384, 1536, 2112, 3072, 6144, 24576, 35520, 49152, 98304, 196608, 1572864]


@pytest.mark.parametrize("bits", WIDTHS)
def test_first_multiply(first_call, bits):
    first_call(bits, "bf.multiply", -2)


@pytest.mark.parametrize("bits", WIDTHS)
def test_first_division(first_call, bits):
    first_call(bits, "bf.divide", -2)


@pytest.mark.parametrize("bits", [384, 1536, 6144])
@pytest.mark.parametrize(
    ("name", "operand", "value"),
    [("exp", "b + 1", 1), ("log", "-b", 0), ("sin", "b + 1", 0), ("arctan", "b + 1", 0)],
)
def test_first_function(first_call, name, operand, value, bits):
    first_call(bits, f"bf.fuse(lambda a, b: bf.{name}({operand}))", value)


@pytest.mark.parametrize("count", [100, 1000])
def test_first_python_loop(first_call, count):
    first_call(96, f"bf.fuse(lambda a, b: steps(b, a, {count}))", -1)
