from functools import partial

import numpy as np
import pytest
from oracle import assert_same, counters, product, raws

import bigfix as bf
from bigfix._backend import _stages

pytestmark = pytest.mark.on_both


@pytest.mark.parametrize("bits", [96, 1152])
def test_every_engine_reads_a_table(engine, bits):
    table = bf.random(70, bits=bits, seed=1)
    table[3] = table[3] / 0
    entries, indices = raws(table), [*range(-72, 72), 2**32, -(2**63), 2**63 - 1]
    result = bf.fuse(lambda i: table[i])(counters(indices))
    assert_same(result, [entries[i] if -70 <= i < 70 else None for i in indices])
    with pytest.raises(ValueError, match="an index out of range"):
        result[-1].item()


@pytest.mark.parametrize("layout", ["transposed3", "tiled", "rows", "padded"])
def test_every_layout(layout):
    with bf.options(layout=layout):
        table = bf.random(100, bits=192, seed=1)
    assert bf.fuse(lambda i: table[99 - i])(bf.arange(100)).to_raw() == table.to_raw()[::-1]


def test_horners_rule(engine):
    p, x = bf.random(9, bits=384, seed=1), bf.random(70, bits=384, seed=2)
    expected = [p[0].to_raw()] * x.size
    for c in p[1:].to_raw():
        expected = [product(r, v, 360, 384) + c for r, v in zip(expected, x.to_raw(), strict=True)]
    assert_same(np.polyval(p, x), expected)
    assert_same(bf.fuse(lambda v: np.polyval(p, v))(x), expected)


@pytest.mark.on_device
def test_a_table_in_a_program_that_runs_in_stages(card, monkeypatch):
    """Only a card's programs are cut, so this one is cut as it would be there."""
    stages = _stages.stages
    monkeypatch.setattr(
        _stages, "stages", lambda whole, _, size, aliased: stages(whole, card, 2**17, aliased)
    )
    table, x, i = bf.random(5, bits=1536, seed=1), bf.random(70, bits=1536, seed=2), np.arange(70) % 5
    function = bf.fuse(lambda x, i: (x * table[i] + table[4 - i]) * x)
    assert "2 kernels" in bf.explain(function, x, i)
    entries, times = table.to_raw(), partial(product, frac_bits=1512, bits=1536)
    expected = [times(times(v, entries[k]) + entries[4 - k], v) for v, k in zip(x.to_raw(), i, strict=True)]
    assert_same(function(x, i), expected)


def test_axes_and_types():
    model, i = np.arange(24).reshape(2, 3, 4), np.array([0, 2, -1, 1])
    n = counters(model)
    z, odd = bf.Complex(bf.from_ints(model), -n), n % 2 == 1
    results = bf.fuse(lambda i, k: (n[k, i, 3], z[-1, i, i], odd[0, 1, i], n[1, i], n[0, ..., i, i]))(
        counters(i), 1
    )
    expected = (
        model[1, i, 3],
        model[-1, i, i] * (1 - 1j),
        model[0, 1, i] % 2 == 1,
        model[1, i, range(4)],
        model[0, i, i],
    )
    assert [x.tolist() for x in results] == [x.tolist() for x in expected]
    assert raws(bf.fuse(lambda i: n[0, 0, i])(counters([3, 4]))) == [3, None]  # and not the next row


def test_the_table_is_fixed_when_it_is_traced():
    table = bf.array([1, 2], bits=96)
    function = bf.fuse(lambda i: table[i] + table)
    function(1)
    table[...] = 0
    assert function(1).to_ints() == [3, 4]


@pytest.mark.parametrize(
    ("expression", "error", "message"),
    [
        ("m[x, 0]", TypeError, "must be an int64"),
        ("m[i > 0, 0]", TypeError, "must be an int64"),
        ("m[i, [0, 1]]", TypeError, "must be an int64"),
        ("m[i][i]", TypeError, r"write table\[i, j\]"),
        ("x[i]", TypeError, "closes over"),
        ("[1, 2][i]", TypeError, "It can index a bigfix array"),
        ("m[i, i, i]", IndexError, "too many indices"),
        ("m.__setitem__(i, 0)", TypeError, "cannot write"),
    ],
)
def test_what_is_no_lookup(expression, error, message):
    m = bf.eye(2, bits=96)
    with pytest.raises(error, match=message):
        bf.fuse(lambda x, i: eval(expression, {"m": m, "x": x, "i": i}))(m[0], bf.arange(2))
