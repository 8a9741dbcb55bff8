"""Each engine on both sides of the cut-offs in bigfix/_backend/_cutoffs.py."""

import pytest
from batches import batch_size, check_sample, operands, power, power_oracle

import bigfix as bf
from bigfix._backend._cutoffs import ENGINES
from bigfix._backend._engines import Unfit

# Bits, and elements for each compute unit, where None is a large batch.
CASES = {
    "gpu": [
        *((bits, None) for bits in (1536, 2112, 2496, 3072)),
        *((bits, size) for bits in (768, 1056, 2112) for size in (2, 16, 64)),
        *((6144, size) for size in (16, 64, 256)),
        *((bits, None) for bits in (12_288, 22_080, 26_016, 220_032, 262_176, 300_000)),
        *((bits, 0.01) for bits in (6144, 12_288, 131_136, 196_608)),
    ],
    "cpu": [
        (384, None),
        (576, None),
        (768, None),
        (1056, None),
        (1536, None),
        (12_288, None),
        (24_576, None),
        (49_152, None),
        (73_728, None),
        (6144, 0.5),
    ],
}


def pytest_generate_tests(metafunc):
    metafunc.parametrize(("bits", "each"), CASES[bf.zeros(1, bits=96).device.kind])


@pytest.mark.parametrize("engine", ENGINES)
def test_engine(rate, device, engine, bits, each):
    """A short loop, since a single product over a small batch only times the launch."""
    if engine == "team" and not each:
        pytest.skip("a large batch needs no team")
    if engine in ("blocked", "words") and bits > 24_576:
        pytest.skip("far slower than transforms")
    size = max(1, int(each * device.opencl.max_compute_units)) if each else batch_size(device, bits) // 4
    a, b = operands(size, bits)
    b, steps = 1 - (b >> 8), 100 if each and device.kind == "gpu" else 4
    try:
        with bf.options(engine=engine):
            result = rate(lambda: power(a, b, steps), steps * size / 1e6, "M products/s", rounds=3)
    except Unfit as error:
        pytest.skip(str(error))
    check_sample(result, power_oracle(a.frac_bits, steps), a, b, count=4)
