"""Builds the kernels of kernels.cl."""

from pathlib import Path

from bigfix._runtime._source import Source

SUMS = 8


def build(bench, name, argument_types):
    hardware = bench.sweep.hardware
    source = Source((), LANES=hardware.lanes, PTX=hardware.ptx, SUMS=SUMS)
    text = source.text(Path(__file__).with_suffix(".cl").read_text(encoding="utf-8"))
    return bench.runtime.kernel(text, name, argument_types)
