"""What a first `a * b` costs beyond a second, in a new process, with the caches empty and then filled."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import sys, time, bigfix as bf
bits = int(sys.argv[1])
size = 2**25 // bits
a, b = bf.from_raw([3 << bits - 24] * size, bits=bits), bf.from_raw([5] * size, bits=bits)
times = [time.perf_counter()]
for _ in "first", "second":
    c = a * b
    bf.synchronize()
    times.append(time.perf_counter())
print((times[1] - times[0]) - (times[2] - times[1]))
assert c[-1].to_raw() == 15
"""


@pytest.mark.parametrize("bits", [384, 768, 1536, 2112, 3072, 12288, 24576, 35520, 49152, 196608])
def test_first_multiply(report, tmp_path, bits):
    caches = dict.fromkeys(["XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"], str(tmp_path))
    for state in ("cold", "cached"):
        command = [sys.executable, "-c", SCRIPT, str(bits)]
        report(float(subprocess.check_output(command, env=os.environ | caches)), f"s {state}")
