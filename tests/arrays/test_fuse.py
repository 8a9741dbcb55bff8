from collections import namedtuple
from fractions import Fraction

import numpy as np
import pytest
from oracle import assert_same, fit, product, raws
from programs import choices, sources

import bigfix as bf
from bigfix._backend import _launch, _placement

pytestmark = pytest.mark.on_both


@pytest.fixture(params=["in one go", "pausing at every step"])
def pace(request, monkeypatch):
    if request.param != "in one go":
        monkeypatch.setattr(_launch, "MAX_FUEL", 1)


def test_a_loop_equals_its_steps(engine, pace):
    x, y = bf.random(131, bits=384, seed=1) - 0.5, bf.random(131, bits=384, seed=2) * 5
    expected = x.to_raw()
    for i in range(20):
        steps = [product(z, factor, 360, 384) for z, factor in zip(expected, y.to_raw(), strict=True)]
        expected = [None if z is None else fit(z + (i << 360), 384) for z in steps]
    assert None in expected
    assert_same(bf.fuse(lambda x, y, n: bf.fori_loop(0, n, lambda i, z: z * y + i, x))(x, y, 20), expected)


def test_each_element_leaves_on_its_own(engine, pace):
    start = bf.linspace("0.001", 300, 77, bits=192)
    doubled, count, ran = bf.while_loop(
        lambda s: s[0] < 100, lambda s: (s[0] + s[0], s[1] + 1, True), (start, 0, False)
    )
    counts = [next(n for n in range(99) if x * 2**n >= 100) for x in start.to_fractions()]
    assert np.asarray(count).dtype == np.int64
    assert np.asarray(count).tolist() == counts
    assert np.asarray(ran).tolist() == [n > 0 for n in counts]
    assert_same(doubled, [x << n for x, n in zip(start.to_raw(), counts, strict=True)])


def nested(loop, x, n):
    def outer(i, state):
        a, b = state
        kept = a + b
        b = loop(0, i, lambda j, c: c + x * j, b)
        return loop(0, 2, lambda j, s: (s[1], s[0] + 1), (kept, b - kept))[::-1]

    before = x + x
    a, b = loop(1, n, outer, (x, before))
    return loop(0, 3, lambda i, s: (s[1], s[0]), (a + before, b))


def python_loop(lower, upper, body, state):
    for i in range(lower, upper):
        state = body(i, state)
    return state


def test_nested_loops_with_bounds_for_each_element(engine, pace):
    xs, ns = [Fraction(k - 30, 8) for k in range(67)], [k % 7 for k in range(67)]
    a, b = bf.fuse(lambda x, n: nested(bf.fori_loop, x, n))(bf.array(xs, bits=192), ns)
    expected = [nested(python_loop, x, n) for x, n in zip(xs, ns, strict=True)]
    assert list(zip(a.to_fractions(), b.to_fractions(), strict=True)) == expected


def test_long_straight_code_pauses(engine, monkeypatch):
    monkeypatch.setattr(_placement, "PAUSE_COST", 1)
    monkeypatch.setattr(_launch, "MAX_FUEL", 1)
    a = bf.array([Fraction(k, 16) for k in range(70)], bits=192)
    assert bf.fuse(lambda x: (x + 1) * x * x * x + x)(a).to_fractions() == [
        (x + 1) * x**3 + x for x in a.to_fractions()
    ]


def test_a_pause_keeps_what_took_over_the_memory_of_an_input(engine, monkeypatch):
    monkeypatch.setattr(_launch, "MAX_FUEL", 1)
    a = bf.from_ints(range(70))
    result = bf.fuse(lambda x: bf.fori_loop(0, 3, lambda i, z: z * 2, x * x))(a)
    assert result.to_ints() == [8 * n * n for n in range(70)]


def test_a_batch_split_into_many_launches(engine, monkeypatch):
    monkeypatch.setattr(_launch, "SLICE_SECONDS", 1e-12)
    a = bf.from_ints(range(333))
    assert (a * a).to_ints() == [n * n for n in range(333)]
    assert bf.fori_loop(0, 3, lambda i, z: z + a, a).to_ints() == [4 * n for n in range(333)]


def test_a_marked_condition_ends_the_loop_and_marks_the_state(engine):
    start = bf.array([0.5, 2] * 33, bits=192)
    z, count = bf.while_loop(lambda s: s[0] > 0, lambda s: (s[0] * s[0], s[1] + 1), (start, 0))
    assert raws(z) == [0, None] * 33
    assert raws(count) == [8, None] * 33


@pytest.mark.parametrize("start", [0, 0.25, "0.25"])
def test_a_scalar_start_takes_the_format_that_the_body_gives_it(start):
    c = bf.array([0.5, -1], bits=192)
    result = bf.fori_loop(0, 2, lambda i, z: c * z + c, start)
    assert result.to_fractions() == [x * (x * Fraction(start) + x) + x for x in c.to_fractions()]


def test_tracing_happens_once_for_each_format():
    traces = []

    @bf.fuse
    def scaled(x, factor, *, steps):
        traces.append(x.bits)
        return bf.fori_loop(0, steps, lambda i, z: z * (factor / 2), x)

    a = bf.array([1, 2], bits=96)
    assert scaled(a, 3, steps=2).to_fractions() == [2.25, 4.5]
    assert scaled(a[:1], 1, steps=3).to_fractions() == [0.125]
    assert scaled(a.astype(bits=192), 4, steps=1).to_fractions() == [2, 4]
    assert traces == [96, 192]


def test_an_integer_argument_that_outgrows_int64():
    times = bf.fuse(lambda x, k: x * (k * k))
    assert [times(bf.from_raw(1, bits=192), k).to_raw() for k in (3, 2**40, 5)] == [9, 2**80, 25]


def test_a_bool_argument_is_inverted_as_a_bool():
    choose = bf.fuse(lambda x, flag: bf.where(~flag, x, 0))
    assert [choose(bf.array(5, bits=96), flag).to_ints() for flag in (True, False)] == [0, 5]


def test_what_is_closed_over_is_fixed_when_traced():
    offset, more = bf.array([1, 2], bits=96), [10, 20]
    shifted = bf.fuse(lambda x: x + offset + more)
    assert shifted(bf.array(0, bits=96)).to_ints() == [11, 22]
    offset[0], more[0] = 5, 0
    assert shifted(bf.array(0, bits=96)).to_ints() == [11, 22]


def test_structures_and_fused_functions_inside_each_other():
    Point = namedtuple("Point", "x y")
    swap = bf.fuse(lambda p: Point(p.y, p.x))
    result = bf.fuse(lambda p: {"p": swap(p), "one": 1})(
        Point(bf.array([1], bits=96), bf.array([2], bits=192))
    )
    assert (result["p"].x.to_ints(), result["p"].y.to_ints(), result["one"].to_ints()) == ([2], [1], [1])


def leak_from_loop(x):
    inside = []
    bf.fori_loop(0, 2, lambda i, z: inside.append(z + 1) or z, x)
    return inside[0] + x


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: x if x > 0 else -x, TypeError, r"bigfix\.where\(condition, a, b\)"),
        (lambda x: [x for _ in range(x > 0)], TypeError, r"bigfix\.fori_loop"),
        (lambda x: None, TypeError, "must return a value"),
        (lambda x: 0.5, TypeError, "no precision of its own"),
        (lambda x: bf.multiply(x, x, out=bf.zeros(1, bits=96)), TypeError, "out= cannot be used inside"),
        (lambda x: bf.while_loop(lambda z: z, lambda z: z, x), TypeError, "condition must be boolean"),
        (lambda x: bf.fori_loop(0, 2.0, lambda i, z: z, x), TypeError, "bound must be an integer"),
        (lambda x: bf.fori_loop(0, 2, lambda i, z: (z, z), x), TypeError, "same parts"),
        (lambda x: bf.fori_loop(0, 2, lambda i, z: z.astype(bits=192), x), TypeError, "starts as .bits=96"),
        (lambda x: bf.fori_loop(0, 2, lambda i, z: z / 2, 0.5), TypeError, "no precision of its own"),
        (leak_from_loop, RuntimeError, "inside a loop is used outside"),
    ],
)
def test_mistakes_say_what_to_write(function, error, message):
    with pytest.raises(error, match=message):
        bf.fuse(function)(bf.array([1], bits=96))


def test_a_traced_value_that_escapes():
    escaped = []
    bf.fuse(lambda x: escaped.append(x) or x)(bf.array([1], bits=96))
    with pytest.raises(RuntimeError, match="outside the call"):
        escaped[0] + 1


def test_nested_lists_are_fixed_too_and_uploaded_once(monkeypatch):
    table, third, zero = [[1, 2], (3, np.array(4))], [Fraction(1, 3)], bf.array(0, bits=192)
    shifted = bf.fuse(lambda x: x + table + x * third + x * Fraction(1, 7))
    assert shifted(zero).to_ints() == [[1, 2], [3, 4]]
    table[0][0], table[1][1][...] = 9, 9
    with monkeypatch.context() as patch:
        patch.setattr(zero._storage.runtime, "write", None)
        again = shifted(zero)
    assert again.to_ints() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("constants", [[3, 5, -6, 10**15], [0.1, -0.75, 0.0, 1e-5, 4000.5], ["1/3", "-2/7"]])
def test_constants_that_a_loop_closes_over_share_a_kernel(constants):
    def kernel(c):
        (source,) = sources(lambda x: bf.fori_loop(0, 20, lambda i, z: (z * z + c) * c / c, x), 384, hardware)
        return source

    hardware = bf.zeros(0, bits=96).device._hardware
    assert len(set(map(kernel, constants))) == 1


def test_a_long_python_loop_with_many_constants(engine, hardware):
    def horner(x, times):
        total = x
        for k in range(60):
            total = times(total, x) + Fraction(k, 64) - k % 7
        return total

    a = bf.random(70, bits=192, seed=1)
    assert [chosen.inlined for _, chosen in choices(lambda x: horner(x, bf.multiply), 192, hardware)] == [
        False
    ]
    expected = [horner(x, lambda p, q: Fraction(round(p * q * 2**168), 2**168)) for x in a.to_fractions()]
    assert bf.fuse(lambda x: horner(x, bf.multiply))(a).to_fractions() == expected


def test_a_call_like_an_earlier_one_still_looks_at_its_values_and_options():
    a = bf.array([1, -2], bits=192)
    values = 3, -5, 2**63, 0.5, 2**-100, 0.25, True
    assert [(a * 2**-60 * k).to_fractions()[0] * 2**60 for k in values] == list(values)
    with bf.options(layout="padded"):
        assert (a * 0.5)._storage.form.layout.name == "padded"
    with pytest.raises(ValueError, match="nan is not a finite number"):
        a * float("nan")
