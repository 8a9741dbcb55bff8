import flint
import numpy as np
import pytest

import bigfix as bf

pytestmark = pytest.mark.on_host


def drawn(shape, **sizes):
    return bf.Complex(*(bf.random(shape, seed=seed, **sizes) - 0.5 for seed in (1, 2)))


def largest_error(result, z):
    """Returns the largest distance of a part from that of Arb's transform, as a power of two."""
    with flint.ctx.workprec(1000):

        def balls(a):
            parts = (
                [flint.fmpq(x.numerator, x.denominator) for x in part.tolist()] for part in (a.real, a.imag)
            )
            return list(map(flint.acb, *parts))

        errors = [x - y for x, y in zip(balls(result), flint.acb.dft(balls(z)), strict=True)]
        return max(
            float(abs(part).upper().log() / flint.arb(2).log())
            for x in errors
            for part in (x.real, x.imag)
            if part != 0
        )


@pytest.mark.parametrize("n", [3, 16, 60, 67, 134, 1009])
def test_a_transform_is_within_an_ulp_and_no_step_overflows(n):
    z = drawn(n, bits=192) * (2**22 // n)
    assert largest_error(bf.fft.fft(z), z) < -z.frac_bits
    top = bf.full(n, 2**23 - 1, bits=96)
    assert bf.fft.ifft(top).real.tolist() == [2**23 - 1] + [0] * (n - 1)


@pytest.mark.parametrize("n", [8, 21, 101])
def test_floats_are_within_an_ulp_of_the_largest_result(n):
    z = drawn(n, bits=100, floating=True) >> 300
    result = bf.fft.fft(z)
    assert largest_error(result, z) < int(bf.frexp(abs(result).max())[1]) - 100
    assert (bf.fft.fft(z << 10**15) == result << 10**15).all()


@pytest.mark.on_device
@pytest.mark.slow
def test_a_device_transforms_as_well():
    z = drawn(8, bits=96)
    assert largest_error(bf.fft.fft(z), z) < -z.frac_bits


CALLS = """
fft(z); ifft(z, 7, 0); fft(z, 2, norm="ortho"); ifft(z, norm="forward"); rfft(z.real); rfft(z.real, axis=1)
irfft(z); irfft(z, 5, 1); irfft(z.real, 1); irfft(z, 12, norm="ortho"); fft2(z); ifft2(z, (2, 5))
fftn(z, norm="forward"); ifftn(z, (3,), (0,)); fftshift(z); ifftshift(z, 1); fft(z[:0]); fft(z * 0)
"""


@pytest.mark.parametrize("sizes", [{"bits": 96}, {"bits": 70, "floating": True}], ids=["fixed", "floats"])
@pytest.mark.parametrize("call", CALLS.strip().replace("\n", "; ").split("; "))
def test_the_arguments_are_numpys(call, sizes):
    z = drawn((2, 3, 4), **sizes)
    result, expected = (eval("np.fft." + call, {"np": np, "z": x}) for x in (z, z.to_numpy()))
    assert (result.bits, result.shape, result.to_numpy().dtype) == (z.bits, expected.shape, expected.dtype)
    assert np.allclose(result.to_numpy(), expected, 0, 1e-14)


def test_what_a_transform_refuses():
    a = bf.ones(4, bits=96)
    for error, match, call in (
        (ValueError, "number of points", lambda: bf.fft.fft(a, 0)),
        (ValueError, "norm must be", lambda: bf.fft.fft(a, norm="unit")),
        (TypeError, "real numbers", lambda: bf.fft.rfft(a * 1j)),
        (TypeError, "precision", lambda: bf.fft.fft(a > 0)),
    ):
        with pytest.raises(error, match=match):
            call()
