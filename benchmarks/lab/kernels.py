"""Builds the kernels of kernels.cl."""

from pathlib import Path

from bigfix._runtime._kernels import source_of

SUMS = 8


def build(bench, name):
    hardware = bench.sweep.hardware
    header = source_of("lanes.cl", LANES=hardware.lanes, PTX=hardware.ptx, SUMS=SUMS)
    (built,) = bench.runtime.build(header + Path(__file__).with_suffix(".cl").read_text(encoding="utf-8"))
    return built[name]
