"""The complex transform at 384 bits, beside that of python-flint on one core."""

import flint
import pytest
from batches import seconds

import bigfix as bf


@pytest.mark.parametrize("n", [2**10, 2**16, 10**4, 2**20])
def test_transform(device, report, n):
    if n > 2**16 and device.kind != "gpu":
        pytest.skip("it is for a GPU")
    z = bf.Complex(*(bf.random(n, bits=384, seed=seed) - 0.5 for seed in (1, 2)))
    report(1e3 * seconds(lambda: bf.fft.fft(z), 1), "ms")
    if n <= 2**16:
        with flint.ctx.workprec(384):
            balls = list(map(flint.acb, z.real.to_strings(), z.imag.to_strings()))
            report(1e3 * seconds(lambda: flint.acb.dft(balls), 1), "ms by acb.dft")
            assert abs(flint.acb.dft(balls)[7].real - flint.arb(bf.fft.fft(z).real[7].to_strings())) < 1e-100
