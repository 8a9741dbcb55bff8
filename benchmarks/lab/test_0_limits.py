"""Measures the device's copy bandwidth and multiply-add peak, against which the layouts are judged."""

from functools import reduce
from operator import xor

import numpy as np
from kernels import SUMS, build

import bigfix as bf


def test_copy(bench):
    source = bf.random(bench.sweep.size(384), bits=384, seed=1)
    original = source._storage
    target = bf.random(source.size, bits=384, seed=2)
    kernel, count = build(bench, "copy"), original.form.marks_offset // 16
    group = 192  # which divides the count: there are 12 rows, each a multiple of 64 words

    def check(_):
        assert np.array_equal(target[::97].to_words(), source[::97].to_words())

    def work():
        bench.runtime.launch(kernel, count, group, [original.buffer, target._storage.buffer], 0)

    bench.time(("Limits", "copy", "measured"), work, check, 32 * count / 1e9, "GB/s")


def test_multiply_add(bench):
    hardware = bench.sweep.hardware
    items, group = hardware.units * (8192 if hardware.gpu else 256), 128 if hardware.gpu else 1
    steps, sums = 8192, np.empty(items * hardware.lanes, np.uint64)
    kernel, out = build(bench, "multiply_add"), bench.runtime.allocate(sums.nbytes, "sums")

    def check(_):
        bench.runtime.read(sums, out)
        n = sums.size - 1
        limbs = sum((n + 0x9E3779 * (step + 1)) % 2**24 for step in range(steps))
        assert sums[n] == reduce(xor, (limbs * ((n ^ steps) + k) for k in range(SUMS)))

    def work():
        bench.runtime.launch(kernel, items, group, [out, steps], 0)

    bench.time(("Limits", "multiply-add", "measured"), work, check, sums.size * steps * SUMS / 1e9, "G/s")
