"""A device whose compiler really miscompiles: it builds altered source, for tests of the kernels' checks."""

import copy
import uuid
from contextlib import contextmanager

import pytest

import bigfix as bf
from bigfix._runtime import _source
from bigfix._runtime._choice import Device, runtime
from bigfix._runtime._compile import UNOPTIMISED

RESIDENT = _source.read("resident/column.cl").splitlines()[0]  # is in the source of that engine's kernels


def faulty_device(old, new, also_unoptimised=False, only_with=""):
    """Returns a device that compiles `new` in place of `old`, in sources that contain `only_with`."""
    hardware = copy.copy(bf.zeros(0, bits=96).device._hardware)
    device = Device(hardware.index, hardware)
    opened, unique = runtime(device), str(uuid.uuid4())
    build = opened._built

    def spoiled(source):
        spared = (source.startswith(UNOPTIMISED) and not also_unoptimised) or only_with not in source
        return source if spared else source.replace(old, new)

    def built(sources, slow):
        """Makes each digest unique, so that this device's cached verdicts apply to no other."""
        programs = build(list(map(spoiled, sources)), slow)
        return [program._replace(digest=program.digest + unique) for program in programs]

    opened._built = built
    return device


@contextmanager
def miscompiling(*arguments, **options):
    """Runs the block on a faulty device. It must meet the fault, and one warning must name the driver."""
    device = faulty_device(*arguments, **options)
    with bf.options(device=device), pytest.warns(RuntimeWarning, match="miscompiled a kernel") as warned:
        yield device
    assert [device._hardware.driver in str(warning.message) for warning in warned] == [True]
