"""Very wide numbers and small batches, and the widths that users get when they ask for powers of two."""

from functools import reduce

import pytest
import test_arithmetic as arithmetic
from batches import batch_size, check_sample, operands, power, power_oracle, product

import bigfix as bf
from bigfix._numbers._sizes import MAX_BITS
from bigfix._runtime._choice import Device, runtime
from bigfix._runtime._device import Runtime

WIDE = [49_152, 98_304, 196_608, 393_216, 786_432, MAX_BITS]
POWERS_OF_TWO = [1056, 2112, 4128, 8256, 16_416, 32_832, 65_568, 131_136, 262_176, 524_352, 1_048_608]


@pytest.fixture
def pair(device, bits):
    return operands(batch_size(device, bits), bits)


@pytest.fixture
def calls(calls, bits):
    return calls if bits < WIDE[0] else min(calls, 4)


@pytest.mark.parametrize("bits", WIDE + POWERS_OF_TWO)
def test_multiply(rate, pair, calls):
    arithmetic.test_multiply(rate, pair, calls)


@pytest.mark.parametrize("bits", WIDE)
def test_square(rate, pair, calls):
    arithmetic.test_square(rate, pair, calls)


@pytest.mark.parametrize("bits", WIDE[:-1])
def test_multiply_wide(rate, pair, calls):
    arithmetic.test_multiply_wide(rate, pair, calls)


@pytest.mark.parametrize("bits", WIDE)
def test_transform_multiply(rate, pair, calls):
    with bf.options(engine="transform"):
        arithmetic.test_multiply(rate, pair, calls)


@pytest.mark.parametrize("bits", WIDE)
def test_complex_multiply(rate, pair, calls):
    a, b = pair
    z, w = bf.Complex(a, b), bf.Complex(b, a)
    result = rate(lambda: z * w, a.size / 1e6, "M products/s", calls, rounds=3)
    check_sample(
        result.imag, lambda x, y: product(x, x, a.frac_bits) + product(y, y, a.frac_bits), a, b, count=4
    )


@pytest.mark.parametrize("bits", WIDE)
def test_add(rate, report, pair, calls):
    arithmetic.test_add(rate, report, pair, calls)


@pytest.mark.parametrize("bits", WIDE)
def test_gmpy2_on_one_core(rate, bits):
    arithmetic.test_gmpy2_on_one_core(rate, bits)


@pytest.mark.parametrize(("size", "bits"), [(256, 393_216), (1, MAX_BITS)])
def test_few_wide_products(rate, report, monkeypatch, device, size, bits):
    a, b = operands(size if device.kind == "gpu" else min(size, 8), bits)
    result = rate(lambda: a * b, a.size, "products/s", calls=10)
    check_sample(result, lambda x, y: product(x, y, a.frac_bits), a, b, count=4)

    monkeypatch.setattr(Runtime, "profiling", True)
    timed = Device(device.index, device._hardware)
    a, b, opened = a.to_device(timed), b.to_device(timed), runtime(timed)
    opened.events = []
    a * b
    opened.finish()
    events, opened.events = opened.events, None
    report(max(event.profile.end - event.profile.start for event in events) / 1e6, "ms in the longest launch")


@bf.fuse
def orbit(c, steps):
    return bf.fori_loop(0, steps, lambda i, x: x * x + c, c)


@pytest.mark.parametrize("bits", [98_304, 393_216])
def test_a_loop_on_one_number(rate, device, bits):
    c, steps = -bf.random(1, bits=bits, seed=1), 2000 if device.kind == "gpu" else 200
    result = rate(lambda: orbit(c, steps), steps, "steps/s", rounds=5)
    (raw,) = c.to_raw()
    assert result.to_raw() == [reduce(lambda x, _: product(x, x, c.frac_bits) + raw, range(steps), raw)]


@pytest.mark.parametrize("engine", ["auto", "team"])
def test_a_loop_over_256_numbers(rate, device, engine):
    (a, b), steps = operands(256, 6144), 2000 if device.kind == "gpu" else 20
    b = 1 - (b >> 12)
    with bf.options(engine=engine):
        result = rate(lambda: power(a, b, steps), steps, "steps/s", rounds=5)
    check_sample(result, power_oracle(a.frac_bits, steps), a, b, count=4)
