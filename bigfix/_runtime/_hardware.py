"""The features and limits of a device, as plain attributes from which kernels are planned."""

import os
import re

from . import _bundled_pocl, _intel_runtime, _target
from ._opencl import ClDevice, Context, cl

BUILD_SETTINGS = "PYOPENCL_BUILD_OPTIONS", "POCL_EXTRA_BUILD_FLAGS"  # variables that change a binary
USUAL_LOCAL_MEMORY = 48 << 10  # on NVIDIA's cards. A kernel for sm_90a may have more, if the driver is new.
# Turing's small chips are sm_75 too, but have no tensor cores. And AMD's first GCN chips cannot multiply-add
# whole words.
WITHOUT_TENSOR_CORES = re.compile(r"GTX 16|\bMX\d|\bT\d{3}")
FIRST_GCN = re.compile("tahiti|pitcairn|verde|oland|hainan", re.IGNORECASE)


class Hardware:
    """What the driver reports of a device, less what BIGFIX_TARGET and the probe take away.

    `index` is the device's position in `_drivers.list_hardware()`. Sizes of memory are in bytes.
    """

    def __init__(self, index: int, opencl: ClDevice) -> None:
        self.index, self.opencl = index, opencl
        self.name: str = opencl.name.strip()
        self.driver = f"{opencl.platform.name} {opencl.driver_version}"
        kinds = opencl.type & (cl.device_type.GPU | cl.device_type.CPU)  # a simulator claims to be both
        self.gpu: bool = kinds == cl.device_type.GPU
        self.cpu: bool = kinds == cl.device_type.CPU
        self.pocl: bool = opencl.platform.name == "Portable Computing Language"
        self.local_memory: int = opencl.local_mem_size
        self.largest_group: int = opencl.max_work_group_size
        self.doubles = "cl_khr_fp64" in opencl.extensions.split()
        nvidia = self.gpu and opencl.platform.name == "NVIDIA CUDA"
        sm = (opencl.compute_capability_major_nv, opencl.compute_capability_minor_nv) if nvidia else (0, 0)
        # Whether doubles multiply as fast as words. This and `warpgroup_memory` are
        # optimistic until _probe.py has measured them.
        self.fast_doubles: bool = nvidia
        self.target = _target.chosen() * self.gpu
        if target := _target.TARGETS.get(self.target):
            sm, self.fast_doubles = min(sm, target.sm), nvidia and target.fast_doubles
            self.local_memory = min(self.local_memory, target.local_memory)
            self.largest_group = min(self.largest_group, target.largest_group)
        self.ptx: bool = sm > (0, 0)
        self.tensor_cores: bool = sm >= (7, 5) and not WITHOUT_TENSOR_CORES.search(self.name)  # for bytes
        self.sm_75: bool = sm == (7, 5)  # whose tensor cores have smaller shapes; see cl/tensor/ptx.cl
        self.fast_words = self.gpu and not FIRST_GCN.search(self.name)  # as fast to multiply as limbs
        # The local memory of a kernel for sm_90a, or 0 if none can be built; see cl/warpgroup/ptx.cl.
        self.warpgroup_memory: int = 226 * 1024 * (sm == (9, 0))
        self.units: int = opencl.max_compute_units
        self.clock: float = max(opencl.max_clock_frequency, 500) * 1e6  # some drivers report none
        self.memory: int = opencl.global_mem_size
        self.largest_buffer: int = opencl.max_mem_alloc_size
        self.argument_bytes: int = opencl.max_parameter_size

        repaired_for = _bundled_pocl.repair(opencl)
        # Any other PoCL 3.0 may garble 512-bit vectors; _bundled_pocl.py says why.
        garbles = self._garbles = self.pocl and opencl.driver_version.startswith("3.0") and not repaired_for
        widest = 8 if repaired_for == "skylake-avx512" else max(1, opencl.native_vector_width_long)
        # How many numbers a work-item carries side by side in SIMD registers.
        self.lanes = max(n for n in (1, 2, 4, 8) if n <= min(widest, 1 if self.gpu else 4 if garbles else 8))
        # Only PoCL takes the inline assembly.
        self.ifma = self.pocl and self.lanes == 8 and "avx512ifma" in _bundled_pocl.features()
        # A low estimate of the 24-bit limb products a second. Launches are sized by it.
        per_clock = 16 if self.ptx else 4 if self.gpu else max(1, self.lanes // 2)
        self.rate: float = per_clock * self.units * self.clock
        # Devices with the same identity can use each other's binaries.
        versions = opencl.platform.version, opencl.version
        settings = map(os.environ.get, BUILD_SETTINGS)
        repair = _intel_runtime.OPTION if _intel_runtime.is_faulty(opencl) else repaired_for
        self.identity = repr((self.name, self.driver, *versions, repair, self.lanes, *settings))

    @property
    def large_local_memory(self) -> bool:
        """Whether a kernel for sm_90a may use more than the usual 48 KiB of local memory."""
        return self.warpgroup_memory > USUAL_LOCAL_MEMORY

    def new_context(self) -> Context:
        if _intel_runtime.is_faulty(self.opencl):
            _intel_runtime.repair()
        return cl.Context([self.opencl])

    @property
    def word_lanes(self) -> int:
        """The lanes for work on 32-bit words, of which a register of AVX2 holds twice as many as of longs."""
        return 8 if self.lanes == 4 and not self._garbles else self.lanes
