import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same, check_hardest, check_products, extremes, factors, fit, nearest, product, raws
from programs import choices, runners

import bigfix as bf
from bigfix._backend._cutoffs import ENGINES
from bigfix._backend._runner import InRows
from bigfix._check._draw import awkward
from bigfix._numbers._format import integer_format
from bigfix._numbers._types import Format
from bigfix._ops._scaled import product_in, sum_in, width
from bigfix._runtime._layout import ROWS, TILED
from bigfix._runtime._options import tuned
from bigfix._tracing._trace import Traced


@pytest.mark.parametrize("bits", [96, 192, 384, 480, 1056])
def test_products_and_squares(engine, bits):
    check_products(bits)


@pytest.mark.parametrize(("bits", "int_bits"), [(384, 48), (384, 96), (384, 312), (288, 288)])
def test_other_whole_parts(engine, bits, int_bits):
    check_products(bits, int_bits)


def test_a_batch_too_small_for_padding(engine):
    check_products(384, count=7)


@pytest.mark.parametrize("bits", [768, 1536, 2112, 3072, 4128, 6144, 8256, 24576])
def test_products_on_the_automatic_engine(bits):
    check_products(bits, count=12)


@pytest.mark.parametrize(
    ("device", "bits", "size", "engine"),
    [
        ("nvidia", 384, 1, "resident"),
        ("nvidia", 1056, 2**12, "resident"),
        ("nvidia", 2208, 2**20, "resident"),
        ("nvidia", 2208, 2**12, "tensor"),
        ("nvidia", 2208, 100, "tensor"),
        ("nvidia", 2304, 2**20, "tensor"),
        ("nvidia", 12_288, 2**12, "tensor"),
        ("nvidia", 12_288, 100, "tensor"),
        ("nvidia", 24_576, 2**12, "tensor"),
        ("nvidia", 49_152, 2**12, "warpgroup"),
        ("nvidia", 196_608, 2**12, "warpgroup"),
        ("nvidia", 196_608, 1, "transform"),
        ("nvidia", 393_216, 2**12, "transform"),
        ("nvidia", 786_432, 2**12, "transform"),
        ("nvidia", 786_432, 1, "transform"),
        ("gpu", 49_152, 2**12, "transform"),
        ("gpu", 864, 2**20, "resident"),
        ("gpu", 960, 2**20, "words"),
        ("first gcn", 960, 2**20, "blocked"),
        ("gpu", 6144, 100, "team"),
        ("cpu", 864, 2**20, "resident"),
        ("cpu", 960, 2**20, "blocked"),
        ("cpu", 12_288, 2**10, "blocked"),
        ("cpu", 12_288, 1, "transform"),
        ("cpu", 49_152, 2**10, "transform"),
        ("cpu with FMA", 480, 2**20, "resident"),
        ("cpu with FMA", 576, 2**20, "doubles"),
        ("cpu with FMA", 49_152, 2**10, "doubles"),
        ("cpu with FMA and IFMA", 49_152, 2**10, "ifma"),
        ("cpu with FMA and IFMA", 49_152, 63, "transform"),
        ("cpu with FMA and IFMA", 52_032, 2**10, "doubles"),
        ("cpu with FMA", 98_304, 2**10, "transform"),
    ],
)
def test_the_automatic_choice(card, device, bits, size, engine):
    vars(card).update(gpu="cpu" not in device, cpu="cpu" in device, doubles="FMA" in device)
    vars(card).update(ptx=device == "nvidia", tensor_cores=device == "nvidia")
    vars(card).update(fast_words=device in ("nvidia", "gpu"), ifma="IFMA" in device)
    vars(card).update(lanes=1 if card.gpu else 4, warpgroup_memory=card.warpgroup_memory * card.ptx)
    assert [chosen.name for _, chosen in choices(lambda a, b: a * b, bits, card, size)] == [engine]


@pytest.mark.parametrize(("size", "engine"), [(100, "warpgroup"), (2**12, "tensor")])
def test_a_loop_over_few_numbers_gets_larger_teams(card, size, engine):
    def power(a, b):
        return bf.fori_loop(0, 1000, lambda i, z: z * b, a)

    assert [chosen.name for _, chosen in choices(power, 12_288, card, size)] == [engine]


@pytest.mark.parametrize(
    ("tiled_words", "engine", "alone"), [(192, "words", True), (99, "tensor", False), (3, "tensor", True)]
)
def test_a_sum_is_shared_only_where_the_widest_numbers_lie_in_rows(card, tiled_words, engine, alone):
    (runner,) = runners(lambda a, b: a + b, 6144, card, 2**17)
    chosen = runner.choice(card, 2**17, InRows.of([(TILED, tiled_words)], [(ROWS, 192)]))[1]
    assert (chosen.name, chosen.batch == 1) == (engine, alone)


@pytest.mark.parametrize("bits", [3072, 786_432])
def test_more_local_memory_is_taken_only_where_it_can_be_had(card, bits):
    def large():
        return [engine.large for _, engine in choices(lambda a, b: a * b + a, bits, card)]

    assert large() == [True]
    card.warpgroup_memory = card.local_memory  # as with an older driver
    assert large() == [False]


def test_a_lone_square_stays_in_registers_longer(card):
    functions = (lambda a: a * a), (lambda a, b: a * a + b)
    assert [choices(function, 3072, card)[0][1].name for function in functions] == ["resident", "tensor"]


def test_the_widest_squares_in_registers(hardware):
    check_hardest(3168, copies=10 * hardware.units)


@pytest.mark.parametrize("name", [name for name in ENGINES if name not in ("doubles", "ifma")])
@pytest.mark.parametrize("size", [1, 2**17])
def test_every_engine_of_a_card_has_work_items_at_the_narrowest_width(card, name, size):
    with bf.options(engine=name):
        assert choices(lambda a, b: a * b, 96, card, size)[0][1].group > 0


def test_products_and_sums_that_wrap(engine):
    xs, ys = factors(1152, count=9)
    sizes = [(96, 0), (480, 500), (1056, 1), (96, 2100)]  # the bits that are kept, and dropped

    def low_parts(a, b):
        formats = [Format(bits, bits + dropped) for bits, dropped in sizes]
        parts = [product_in(a, x, fmt, wraps=True) for fmt in formats for x in (b, a)[: 1 + fmt.bits // 1000]]
        parts.append(sum_in(a, b, integer_format(480), subtract=True, wraps=True))
        return [Traced(a.trace, part.value, integer_format(width(part))) for part in parts]

    def wrapped(x, bits):
        return (x + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)

    results = bf.fuse(low_parts)(*(bf.from_ints(column, bits=1152) for column in (xs, ys)))
    cases = [(bits, dropped, zs) for bits, dropped in sizes for zs in (ys, xs)[: 1 + bits // 1000]]
    for result, (bits, dropped, zs) in zip(results[:-1], cases, strict=True):
        assert_same(result, [wrapped(nearest(x * z, 2**dropped), bits) for x, z in zip(xs, zs, strict=True)])
    assert_same(results[-1], [wrapped(x - y, 480) for x, y in zip(xs, ys, strict=True)])


def test_products_with_an_int64(engine):
    rng, edges = random.Random(1), [0, 1, -1, 7, 2**32, -(2**32), 2**63 - 1, -(2**63)]
    xs = [x for x in extremes(1152, 1128) for _ in edges] + [
        awkward(rng, rng.randrange(1000, 1153)) for _ in range(99)
    ]
    ns = edges * 8 + [awkward(rng, 64) for _ in range(99)]
    assert_same(
        bf.from_raw(xs, bits=1152) * np.array(ns), [fit(x * n, 1152) for x, n in zip(xs, ns, strict=True)]
    )


@pytest.mark.parametrize("bits", [1632, 6144, 24576])
def test_wide_blocked(bits):
    with bf.options(engine="blocked"):
        check_products(bits, count=12)


@pytest.mark.parametrize("block", [(8, 8), (16, 8), (16, 16)])
def test_block_shapes(block):
    with bf.options(engine="blocked"), tuned(block=block):
        check_products(1056)


@pytest.mark.parametrize("scratch_layout", ["transposed", "transposed3", "tiled", "padded"])
def test_few_workers_stride_over_the_batch(scratch_layout):
    xs, ys = factors(384, count=200)
    a, b = bf.from_raw(xs, bits=384), bf.from_raw(ys, bits=384)
    with bf.options(engine="blocked"), tuned(workers=3, scratch_layout=scratch_layout):
        result = bf.fuse(lambda x, y: x * y * y)(a, b)
    assert_same(result, [product(product(x, y, 360, 384), y, 360, 384) for x, y in zip(xs, ys, strict=True)])


@pytest.mark.parametrize("size", [1, 63, 64, 65, 129, 1031])
def test_batch_sizes(engine, size):
    rng = random.Random(size)
    xs, ys = ([awkward(rng, 370) for _ in range(size)] for _ in "xy")
    result = bf.from_raw(xs, bits=384) * bf.from_raw(ys, bits=384)
    assert_same(result, [product(x, y, 360, 384) for x, y in zip(xs, ys, strict=True)])


@given(st.lists(st.tuples(*[st.integers(-(2**191), 2**191 - 1)] * 2), min_size=1, max_size=9))
def test_any_pairs(pairs):
    a, b = (bf.from_raw(column, bits=192) for column in zip(*pairs, strict=True))
    assert_same(a * b, [fit(round(Fraction(x * y, 2**168)), 192) for x, y in pairs])


@pytest.mark.parametrize(
    ("first", "second", "promoted"),
    [
        ((384, 24), (192, 24), (384, 24)),
        ((192, 24), (288, 240), (480, 240)),
        ((96, 96), (384, 24), (480, 96)),
    ],
)
def test_mixed_formats(engine, first, second, promoted):
    rng = random.Random(1)
    xs, ys = ([awkward(rng, rng.randrange(40, bits + 1)) for _ in range(101)] for bits, _ in (first, second))
    a, b = (
        bf.from_raw(xs, bits=first[0], int_bits=first[1]),
        bf.from_raw(ys, bits=second[0], int_bits=second[1]),
    )
    times, plus, below = bf.fuse(lambda a, b: (a * b, a + b, a < b))(a, b)
    assert (times.bits, times.int_bits) == (plus.bits, plus.int_bits) == promoted
    pairs = list(zip(a.to_fractions(), b.to_fractions(), strict=True))
    assert_same(times, [fit(round(x * y * 2**times.frac_bits), times.bits) for x, y in pairs])
    assert_same(plus, [fit(round((x + y) * 2**plus.frac_bits), plus.bits) for x, y in pairs])
    assert np.asarray(below).tolist() == [x < y for x, y in pairs]


def test_wide_products_are_exact(engine):
    xs, ys = factors(384)
    a, b = bf.from_raw(xs, bits=384), bf.from_ints([y >> 100 for y in ys])
    wide = bf.multiply_wide(a, b)
    assert (wide.bits, wide.int_bits) == (384 + 288, 24 + 288)
    assert_same(wide, [x * (y >> 100) for x, y in zip(xs, ys, strict=True)])
    assert_same(bf.fuse(lambda a: bf.multiply_wide(a, a))(a), [x * x for x in xs])


def test_big_integers():
    ints = [3**500, -(7**300), 0, -1]
    n = bf.from_ints(ints)
    assert (n.bits, n.frac_bits) == (864, 0)
    assert bf.multiply_wide(n, n[::-1]).to_ints() == [x * y for x, y in zip(ints, ints[::-1], strict=True)]
    assert raws(n * n) == [None, None, 0, 1]


@pytest.mark.parametrize(
    "k", [10**7, -3, 2**63, -(2**191), 2**191, 2**192, 10**5000], ids=lambda k: k.bit_length()
)
def test_python_ints_are_exact_at_any_size(k):
    xs = [0, 1, -1, 12345, -(2**100), 2**167]
    a = bf.from_raw(xs, bits=192)
    assert_same(a * k, [fit(x * k, 192) for x in xs])
    assert_same(k - a, [fit((k << 168) - x, 192) for x in xs])
    assert np.asarray(a < k).tolist() == [x < k << 168 for x in xs]


@pytest.mark.parametrize(
    "scalar", [0.5, -0.75, 3, 2**-168, 1e-9, -1e-30, 2**23 - 0.25, 0.1, Fraction(1, 3), "-1e-20"]
)
def test_scalars_count_exactly_whether_fixed_or_passed(scalar):
    xs = factors(192, count=12)[0]
    a, raw = bf.from_raw(xs, bits=192), nearest(Fraction(scalar) * 2**168)
    fixed_times, fixed_plus = bf.fuse(lambda a: (scalar * a, a + scalar))(a)
    for times, plus in [(a * scalar, a + scalar), (fixed_times, fixed_plus)]:
        assert_same(times, [fit(nearest(x * Fraction(scalar)), 192) for x in xs])
        assert_same(plus, [fit(x + raw, 192) for x in xs])


@pytest.mark.parametrize("layout", ["transposed3", "tiled", "rows", "padded"])
def test_layouts_give_the_same_bits(engine, layout):
    with bf.options(layout=layout):
        check_products(384, square=False)


def test_layouts_mix():
    xs, ys = factors(384)
    with bf.options(layout="tiled"):
        a = bf.from_raw(xs, bits=384)
    with bf.options(layout="padded"):
        b = bf.from_raw(ys, bits=384)
    assert_same(a * b, [product(x, y, 360, 384) for x, y in zip(xs, ys, strict=True)])


def test_out_may_be_an_input(engine):
    xs, ys = factors(1056)
    a, b = bf.from_raw(xs, bits=1056), bf.from_raw(ys, bits=1056)
    assert bf.multiply(a, b, out=a) is a
    assert_same(a, [product(x, y, 1032, 1056) for x, y in zip(xs, ys, strict=True)])
    b *= b
    assert_same(b, [product(y, y, 1032, 1056) for y in ys])
