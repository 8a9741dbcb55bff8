"""Loops with a stride, which NVIDIA's compiler can end after one round; see FOR_STEPS in cl/basics.cl."""

import random
import re
from importlib.resources import files

import pytest
from gmpy2 import mpq

import bigfix as bf

STRIDED = re.compile(r"(?<!UNROLL )for \(u?int (\w+) = ([^,;]*)[^;]*; ([^;]*[<>][^;]*); \1 [-+]= ([^,)]*)")


def has_constant_bounds(loop):
    counter, *parts = loop.groups()
    return all(name == counter or name.isupper() for name in re.findall(r"[A-Za-z_]\w*", " ".join(parts)))


@pytest.mark.parametrize("package", ["bigfix_cl", "bigfix_mandelbrot"])
def test_no_loop_with_a_stride_and_constant_bounds_ends_on_an_inequality(package):
    assert has_constant_bounds(STRIDED.search("ROLLED for (int base = 0; base < SPAN; base += BATCH) {"))
    loops = (loop for path in files(package).rglob("*.cl") for loop in STRIDED.finditer(path.read_text()))
    assert [loop[0] for loop in loops if has_constant_bounds(loop)] == []


def test_a_quotient_whose_remainder_is_shifted_by_thirteen_words():
    rng, one = random.Random(1), 1 << 1128
    a, b = ([one + rng.getrandbits(1128) for _ in range(40)] for _ in range(2))
    with bf.options(engine="blocked"):
        quotients = bf.from_raw(a, bits=1152) / bf.from_raw(b, bits=1152)
    assert quotients.to_raw() == [round(mpq(x * one, y)) for x, y in zip(a, b, strict=True)]
