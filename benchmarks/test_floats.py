"""Floats beside fixed point of the same storage, and beside gmpy2 and python-flint on one core."""

import operator

import flint
import gmpy2
import numpy as np
import pytest
from batches import batch_size, seconds

import bigfix as bf

STORAGE = [384, 1536, 6144]  # the precision is 63 bits less
# Each has its function, its name in gmpy2, and by how much its batch is smaller than that of a product.
OPERATIONS = {
    "multiply": (operator.mul, "mul", 1),
    "add": (operator.add, "add", 1),
    "add, mixed signs and gaps under 20": (operator.add, "add", 1),
    "add, mixed signs and any gaps": (operator.add, "add", 1),
    "divide": (operator.truediv, "div", 4),
    "sqrt": (lambda a, b: bf.sqrt(a), "sqrt", 4),
    "exp": (lambda a, b: bf.exp(a), "exp", 32),
    "log": (lambda a, b: bf.log(a), "log", 32),
    "sin": (lambda a, b: bf.sin(a), "sin", 32),
}
BINARY = "mul", "add", "div"


def operands(shape, bits):
    """Returns two fixed-point arrays in [1/2, 3/2), and the floats nearest to them."""
    fixed = [bf.random(shape, bits=bits, seed=seed) + 0.5 for seed in (1, 2)]
    return fixed, [a.astype(bits=bits - 63, floating=True) for a in fixed]


@pytest.mark.parametrize("bits", STORAGE)
@pytest.mark.parametrize("name", OPERATIONS)
def test_elementwise(device, calls, report, name, bits):
    (function, peer, fewer), rng = OPERATIONS[name], np.random.default_rng(1)
    fixed, (x, y) = operands(size := batch_size(device, bits) // fewer, bits)
    if "gaps" in name:
        most = bits if "any" in name else 20
        y = bf.ldexp(y * rng.choice([1, -1], size), rng.integers(-most, most, size))
    for _ in range(10):  # the check of a slow kernel is spread over its first calls
        function(x, y), function(*fixed)
    taken = seconds(lambda: function(x, y), calls)
    report(size / taken / 1e6, "M results/s")
    report(seconds(lambda: function(*fixed), calls) / taken, "of the rate of fixed point")

    columns = [a[:200].to_mpfr() for a in (x, y)[: 1 + (peer in BINARY)]]
    by_mpfr = getattr(gmpy2.context(precision=x.bits), peer)
    assert function(x, y)[:200].to_mpfr() == list(map(by_mpfr, *columns))
    report(200 / seconds(lambda: list(map(by_mpfr, *columns)), 5) / 1e6, "M results/s by gmpy2")
    with flint.ctx.workprec(x.bits):
        balls = [list(map(flint.arb, a[:200].to_strings())) for a in (x, y)[: len(columns)]]
        by_arb = function if peer in BINARY else getattr(flint.arb, peer)
        report(200 / seconds(lambda: list(map(by_arb, *balls)), 5) / 1e6, "M results/s by arb")


@pytest.mark.parametrize("bits", STORAGE)
@pytest.mark.parametrize("n", [256, 1024, 4096])
def test_matrix_product(device, report, n, bits):
    if (n > 256) != (device.kind == "gpu") or n * bits > 4096 * 1536:
        pytest.skip("that size is for another device")
    fixed, (x, y) = operands((n, n), bits)
    for _ in range(40 if n == 1024 else 0):  # the check of its kernels is spread over the first calls
        x @ y, fixed[0] @ fixed[1]
    taken = seconds(lambda: x @ y, 1)
    report(n**3 / taken / 1e6, "M terms/s")
    report(seconds(lambda: fixed[0] @ fixed[1], 1) / taken, "of the rate of fixed point")

    exact = sum(map(operator.mul, x[3].tolist(), y[:, 5].tolist()))
    assert (x @ y)[3, 5].to_mpfr() == gmpy2.mpfr(gmpy2.mpq(exact), x.bits)
    with flint.ctx.workprec(x.bits):
        a, b = (flint.arb_mat(each[:128, :128].to_strings()) for each in (x, y))
        report(128**3 / seconds(lambda: a * b, 1) / 1e6, "M terms/s by arb_mat")
