"""What a first `a * b` costs in a new process, with the drivers' caches empty and then filled."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import sys, time, bigfix as bf
bits = int(sys.argv[1])
size = max(2, 2**34 // bits**2)
a, b = bf.from_raw([3 << bits - 24] * size, bits=bits), bf.from_raw([5] * size, bits=bits)
started = time.perf_counter()
c = a * b
bf.synchronize()
print(time.perf_counter() - started)
assert c[-1].to_raw() == 15
"""


@pytest.mark.parametrize("bits", [384, 768, 1536, 2112, 3072, 12288, 24576, 49152, 393216])
def test_first_multiply(report, tmp_path, bits):
    caches = dict.fromkeys(["XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"], str(tmp_path))
    for state in ("cold", "cached"):
        command = [sys.executable, "-c", SCRIPT, str(bits)]
        report(float(subprocess.check_output(command, env=os.environ | caches)), f"s {state}")
