"""Very wide numbers and small batches, and the widths that users get when they ask for powers of two."""

import pytest
from batches import batch_size, check_sample, operands, power, power_oracle, product
from gmpy2 import mpz

import bigfix as bf
from bigfix._numbers._sizes import MAX_BITS
from bigfix._runtime._choice import Device, runtime
from bigfix._runtime._device import Runtime


@pytest.mark.parametrize("bits", [1056, 2112, 4128, 8256, 16416, 32832, 65568])
def test_multiply_between(rate, device, calls, bits):
    a, b = operands(batch_size(device, bits), bits)
    result = rate(lambda: a * b, a.size / 1e6, "M products/s", calls)
    check_sample(result, lambda x, y: product(x, y, a.frac_bits), a, b)


@pytest.mark.parametrize(("size", "bits"), [(256, 393_216), (1, MAX_BITS)])
def test_few_wide_products(rate, report, monkeypatch, device, size, bits):
    a, b = operands(size if device.kind == "gpu" else min(size, 8), bits)
    result = rate(lambda: a * b, a.size, "products/s", rounds=5)
    check_sample(result, lambda x, y: product(x, y, a.frac_bits), a, b, count=4)

    monkeypatch.setattr(Runtime, "profiling", True)
    timed = Device(device.index, device._hardware)
    a, b, opened = a.to_device(timed), b.to_device(timed), runtime(timed)
    opened.events = []
    a * b
    opened.finish()
    events, opened.events = opened.events, None
    report(max(event.profile.end - event.profile.start for event in events) / 1e6, "ms in the longest launch")


@pytest.mark.parametrize("bits", [393_216, MAX_BITS])
def test_gmpy2_on_a_wide_product(rate, bits):
    x, y = (mpz(a.to_raw()[0]) for a in operands(1, bits))
    assert product(x, y, bits - 24) - rate(lambda: x * y >> bits - 24, 1, "products/s", calls=10) in (0, 1)


@pytest.mark.parametrize("engine", ["auto", "team"])
def test_a_loop_over_256_numbers(rate, device, engine):
    (a, b), steps = operands(256, 6144), 2000 if device.kind == "gpu" else 20
    b = 1 - (b >> 12)
    with bf.options(engine=engine):
        result = rate(lambda: power(a, b, steps), steps, "steps/s", rounds=5)
    check_sample(result, power_oracle(a.frac_bits, steps), a, b, count=4)
