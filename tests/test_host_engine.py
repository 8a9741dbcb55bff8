"""The host and the device give the same bits and the same marks, and arrays go from one to the other."""

import random
from concurrent.futures import ThreadPoolExecutor

import gmpy2
import numpy as np
import pytest

import bigfix as bf
from bigfix._check import _run
from bigfix._check._draw import Case, awkward
from bigfix._memory import _transfer
from bigfix._memory._on_host import values_of
from bigfix._runtime._layout import LAYOUTS
from bigfix._tracing import _tree

SIZE = 400


def drawn(seed, bits, int_bits, shape=(SIZE,)):
    """Returns awkward, small and marked numbers. On a device, the marked ones have arbitrary bits."""
    rng, size, one = random.Random(seed), np.prod(shape), 1 << bits - int_bits
    kinds = [
        lambda: awkward(rng, bits),
        lambda: awkward(rng, bits) >> rng.randrange(bits),
        lambda: rng.randrange(-4, 5) * one // rng.choice([1, 1, 2]),
        lambda: rng.randrange(-3 * one, 3 * one),
    ]
    raws, marks = [rng.choice(kinds)() for _ in range(size)], rng.choices(range(4), [20, 1, 1, 1], k=size)
    rows = bf.from_raw(raws, bits=bits).to_words().reshape(*shape, -1)
    dtype = bf.zeros(0, bits=bits, int_bits=int_bits)._dtype
    storage = _transfer.upload(bf.zeros(0, bits=96).device, rows, dtype, marks=np.uint8(marks).reshape(shape))
    return bf.Array._of(storage)


def assert_same_on_both(function, *operands):
    """`operands` are the arguments of `drawn`, less the seed."""
    results = []
    for engine in "host", "device":
        with bf.options(engine=engine):
            parts = _tree.leaves(function(*(drawn(seed, *each) for seed, each in enumerate(operands))))
        assert all((part._view.memory.buffer is None) == (engine == "host") for part in parts)
        results.append([(part.shape, part._dtype, values_of(part._view)) for part in parts])
    for index, (host, device) in enumerate(zip(*results, strict=True)):
        assert host == device, f"result {index}"


UNARY = [abs, bf.sqrt, bf.rint, bf.floor, bf.sign, lambda x: -x, lambda x: x * "1/3", lambda x: 1 / x]
BINARY = [
    *(bf.add, bf.subtract, bf.multiply, bf.divide, bf.remainder, bf.floor_divide, bf.minimum),
    lambda x, y: bf.where(bf.isclose(x, y, 0.5), x, y),
    lambda x, y: bf.where(x < y, y * y, x / y),
    lambda x, y: x << ((y > 0) | True & (x < 0)) + 3,
]


@pytest.mark.parametrize("seed", range(4))
def test_random_fused_programs(seed):
    """Later steps work on what earlier ones have marked, where an engine's leftover bits must not matter."""

    def program(*values):
        rng, values = random.Random(seed), list(values)
        for _ in range(7):
            function = rng.choice(UNARY + BINARY)
            values.append(function(*rng.sample(values, 1 + (function in BINARY))))
        return values[2:]

    assert_same_on_both(bf.fuse(program), (96, 24), (96 * (1 + seed % 2), 48))


def test_loops_and_tables():
    def program(x, y, table):
        def step(state):
            return state[0] * table[state[1] - (y > 0)] + y, state[1] + 1

        return bf.while_loop(lambda state: (abs(state[0]) < 1000) & (state[1] < 12), step, (x, 0))

    assert_same_on_both(program, (96, 24), (96, 24), (96, 24, (10,)))


@pytest.mark.parametrize("function", [bf.log, lambda x: x ** (x / 2)])
def test_functions(function):
    assert_same_on_both(function, (96, 24))


def test_integers():
    def program(x, y, m):
        return bf.gcd(x, y), bf.invmod(x, m), bf.mulmod(x, y, m), bf.isqrt(x), x // y, x & y

    assert_same_on_both(bf.fuse(program), *[(96, 96)] * 3)


def test_work_along_axes():
    def program(a, b):
        along = bf.sum, bf.cumsum, bf.min, bf.argmax, bf.sort, bf.argsort
        z = bf.Complex(a[0], b[1])
        moved = a[::-1, [0, 2, 2]], np.concatenate([a, b], 1), a.transpose(2, 0, 1).copy()
        return [f(a, axis) for f in along for axis in range(3)], moved, a @ b.mT, z @ z.T, bf.dot(a, b[0], 1)

    assert_same_on_both(program, *[(96, 48, (3, 4, 5))] * 2)


@pytest.mark.parametrize("name", ["solve", "det", "cholesky", "eigh", "lstsq"])
def test_solvers(name):
    def solve():
        a = bf.Complex(*(bf.random((2, 4, 4), bits=192, seed=seed) for seed in (1, 2)))
        gram = a @ a.mT.conj()
        return getattr(bf.linalg, name)(
            *{"solve": (a, gram), "lstsq": (a[0, :, :3], a[1])}.get(name, [gram])
        )[:2]

    assert_same_on_both(solve)


@pytest.mark.parametrize("kind", [kind for kind in _run.KINDS if kind != "linear system"])
def test_the_cases_of_bigfix_check(kind, hardware):
    """They have oracles of their own."""
    for seed in range(3):
        with bf.options(engine="host"):
            _run.KINDS[kind](case := Case(f"host {seed}", hardware, 0.3, lambda text: None))
        assert case.results
        assert not case.wrong, case.description


@pytest.mark.on_host
def test_the_user_s_context_for_gmpy2_is_not_used():
    with gmpy2.context(precision=200):
        expected = int(gmpy2.rint(gmpy2.exp(gmpy2.mpfr("2.5")) * 2**72))
    with gmpy2.context(precision=5, round=gmpy2.RoundUp, trap_inexact=True):
        assert bf.exp(bf.array("2.5", bits=96)).to_raw() == expected


@pytest.mark.parametrize("size", [1, 5, 64, 131])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_host_arranges_words_as_the_kernels_do(layout, size):
    raws = [awkward(rng, 192) for rng in [random.Random(size)] for _ in range(size)]
    for writer, reader in ("host", "device"), ("device", "host"):
        with bf.options(engine=writer, layout=layout):
            a = bf.from_raw(raws, bits=192)
        with bf.options(engine=reader):
            assert a[::-1].copy().to_raw() == raws[::-1]


def test_no_copy_goes_stale_when_the_engine_changes_between_calls():
    rng = random.Random(1)
    model = np.arange(96, dtype=object).reshape(8, 12)
    a = bf.from_ints(model.tolist(), bits=96)
    steps = [
        lambda x: x[2].__iadd__(x[5]),
        lambda x: x.__setitem__((1, 3), x[4, 4]),
        lambda x: x.__setitem__(np.s_[:, ::3], x[:, 1::3]),
        lambda x: x.__setitem__(..., x[::-1].copy()),
        lambda x: x.__setitem__([7, 0], 5),
        lambda x: x.__isub__(x[0].copy()),
        lambda x: x[3].sort(),
        lambda x: x + x,  # which only reads, and so leaves a copy on both sides
    ]
    for _ in range(300):
        step = rng.choice(steps)
        step(model)
        with bf.options(engine=rng.choice(["host", "device"])):
            step(a)
        if rng.random() < 0.2:
            with bf.options(engine=rng.choice(["host", "device"])):
                assert a.to_ints() == model.tolist()
    assert a.to_ints() == model.tolist()


def test_threads_may_write_to_parts_of_one_array_from_both_sides():
    a = bf.from_ints([[0] * 70] * 2)

    def count(row, engine):
        with bf.options(engine=engine):
            for _ in range(200):
                row += 1

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(count, a, ["host", "device"]))
    assert a.to_ints() == [[200] * 70] * 2
