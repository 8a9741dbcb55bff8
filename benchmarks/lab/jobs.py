"""The operations that the layout lab times, and the check of their results against gmpy2."""

from collections.abc import Callable
from typing import NamedTuple

from batches import check_sample, product

import bigfix as bf
from bigfix._runtime._options import changed, tuned


class Job(NamedTuple):
    function: Callable  # of the operands, and `times`; it serves for arrays and for raw integers alike
    inputs: int
    outputs: int
    products: float  # counting a square as half


def _mandelbrot(x, y, cx, cy, times):
    xy = times(x, y)
    return times(x, x) - times(y, y) + cx, xy + xy + cy


JOBS = {
    "add": Job(lambda a, b, times: (a + b,), 2, 1, 0),
    "multiply": Job(lambda a, b, times: (times(a, b),), 2, 1, 1),
    "square": Job(lambda a, times: (times(a, a),), 1, 1, 0.5),
    "Mandelbrot step": Job(_mandelbrot, 4, 2, 2),
}


class Run:
    """Runs one job on random operands, under a layout and an engine whose fields may be overridden."""

    def __init__(self, sweep, job, bits, layout, engine="blocked", size=None, **fields):
        self.job, self.bits = JOBS[job], bits
        self.size = size or sweep.size(bits) // (1 if sweep.hardware.gpu else -(-self.job.inputs // 2))
        self.layout, self.engine, self.fields = layout, engine, fields
        self.fused = bf.fuse(lambda *arrays: self.job.function(*arrays, times=bf.multiply))
        self.arrays = [self.operand(seed, layout) for seed in range(self.job.inputs)]

    def operand(self, seed, layout):
        with changed(layout=layout):
            return bf.random(self.size, bits=self.bits, seed=seed)

    def __call__(self):
        with changed(layout=self.layout, engine=self.engine), tuned(**self.fields):
            return self.fused(*self.arrays)

    def check(self, results):
        def expected(*raws):
            return self.job.function(*raws, times=lambda x, y: product(x, y, self.bits - 24))

        for k, result in enumerate(results):
            check_sample(result, lambda *raws, k=k: expected(*raws)[k], *self.arrays)

    def time(self, bench, name, details=lambda rate: {}):
        bench.time(name, self, self.check, self.size / 1e6, "M/s", details)

    @property
    def bytes_moved(self):
        """The memory traffic of one element, if each operand is read once and each result written once."""
        return (self.job.inputs + self.job.outputs) * (self.bits // 8 + 1)

    @property
    def limb_products(self):
        """The 24-bit limb products of one element that reach the upper half, which are all that it needs."""
        return self.job.products * (self.bits // 24) ** 2 / 2
