"""Many Python ints at once, which are read from the interpreter's memory."""

import random
import sys

import gmpy2
import numpy as np
import pytest

import bigfix as bf
from bigfix._check._draw import awkward
from bigfix._memory import _host
from bigfix._numbers import _digits

MANY = _host.MANY_INTS


def words(ints, bits):
    return b"".join(int(n).to_bytes(bits // 8, "little", signed=True) for n in ints)


@pytest.mark.skipif(sys.version_info >= (3, 15) or "free-threading" in sys.version, reason="ints may differ")
def test_this_interpreter_s_ints_are_readable():
    assert _digits.readable()


@pytest.mark.parametrize("layout", ["transposed", "padded"])
@pytest.mark.parametrize("bits", [96, 480, 3072])
def test_ints_of_every_length(monkeypatch, bits, layout):
    rng = random.Random(bits)
    ints = [sign * ((1 << k) + step) for k in range(bits - 1) for step in (-1, 0) for sign in (1, -1)]
    ints += [2 ** (bits - 1) - 1, 1 - 2 ** (bits - 1)] + [
        awkward(rng, rng.randrange(2, bits)) for _ in range(MANY)
    ]
    if _digits.readable():
        monkeypatch.delattr(_host._convert, "raw_words")
    with bf.options(layout=layout):
        a = bf.from_raw(np.array(ints, object).reshape(2, -1).T, bits=bits)
    assert a.T.to_words().tobytes() == words(ints, bits)
    assert a.T.ravel().to_raw() == ints


@pytest.mark.parametrize("last", [-(2**95), True, gmpy2.mpz(-7), np.int64(-7), type("Own", (int,), {})(5)])
def test_one_unusual_integer_among_many(last):
    ints = [*range(MANY), last]
    assert bf.from_raw(ints, bits=96).to_words().tobytes() == words(ints, 96)


@pytest.mark.parametrize(
    ("last", "error"),
    [(2**95, OverflowError), (-(2**95) - 1, OverflowError), (2**500, OverflowError), (2.0, TypeError)],
)
def test_an_error_names_the_element(last, error):
    with pytest.raises(error, match=rf"element \[{MANY}\]"):
        bf.from_raw([*range(MANY), last], bits=96)
