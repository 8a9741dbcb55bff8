"""What work on views costs, as a multiple of the same work on whole arrays of as many elements."""

import operator

import pytest
from batches import batch_size, check_sample, operands, seconds

import bigfix as bf

pytestmark = [pytest.mark.parametrize("bits", [384, 1536, 6144])]


def test_difference_of_neighbours(device, report, calls, bits):
    a, b = operands(batch_size(device, bits), bits)
    check_sample(a[1:] - a[:-1], operator.sub, a[1:], a[:-1])
    report(seconds(lambda: a[1:] - a[:-1], calls) / seconds(lambda: a - b, calls), "times a - b")


@pytest.mark.parametrize("layout", [None, "rows"])
def test_every_other_element(device, report, calls, bits, layout):
    with bf.options(layout=layout):
        a, half = (bf.random(batch_size(device, bits) // k, bits=bits, seed=1) for k in (1, 2))
    before = a[:64].to_raw()

    def update(x, key):
        x[key] += 1

    update(a, slice(None, None, 2))
    assert a[:64].to_raw() == [x + (k % 2 == 0) * 2**a.frac_bits for k, x in enumerate(before)]
    spent = seconds(lambda: update(a, slice(None, None, 2)), calls)
    report(spent / seconds(lambda: update(half, ...), calls), "times half += 1")
    report(spent / seconds(lambda: update(a, ...), calls), "times a += 1")
