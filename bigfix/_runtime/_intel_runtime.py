"""Turns off a pass of Intel's CPU runtime that gives wrong bits.

With AVX-512, its pass "X86 Scalar To Vector" turns a constant of all ones into zero in some kernels. The pass
came with intel-opencl-rt 2026.2. No build option reaches it, but a variable does, which a new context reads.
An earlier runtime ends the process if it finds the option there, so only a faulty one gets it.
"""

import os
import re

from ._opencl import ClDevice, cl

VARIABLE, OPTION = "CL_CONFIG_LLVM_OPTIONS", "-disable-x86-scalar-to-vector"
FIRST_FAULTY = 2026, 22  # as the driver numbers that release


def is_faulty(device: ClDevice) -> bool:
    if device.platform.name != "Intel(R) OpenCL" or device.type != cl.device_type.CPU:
        return False
    return tuple(map(int, re.findall(r"\d+", device.driver_version))) >= FIRST_FAULTY


def repair() -> None:
    """Adds the option that turns the pass off. Call it before a context is created."""
    os.environ[VARIABLE] = " ".join(dict.fromkeys([*os.environ.get(VARIABLE, "").split(), OPTION]))
