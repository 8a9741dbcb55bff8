"""Views, scalars and writes in place, against NumPy's own."""

import itertools
import operator
import pickle
import random

import numpy as np
import pytest
from miscompiling import miscompiling
from numpy.lib.stride_tricks import sliding_window_view

import bigfix as bf
from bigfix._backend import _runner
from bigfix._memory import _move
from bigfix._runtime import _options
from bigfix._runtime._layout import LAYOUTS

pytestmark = pytest.mark.on_host

KINDS = {
    "real": (lambda x: x.astype(float), lambda x: bf.array(x, bits=96, int_bits=72)),
    "complex": (lambda x: x + 1j * (x % 3), lambda x: bf.complex_array(x, bits=96, int_bits=72)),
    "int64": (lambda x: x, lambda x: bf.arange(1) * 0 + x),
    "bool": (lambda x: x % 3 == 0, lambda x: bf.arange(1) == ~x),
}


def both(kind, *shape):
    host, device = KINDS[kind]
    values = host(np.arange(np.prod(shape)).reshape(shape) * 7 % 11)
    return values, device(values)


def assert_alike(ours, theirs):
    assert ours.shape == np.shape(theirs)
    assert np.array_equal(ours.to_numpy(), theirs)


def random_key(rng, shape):
    def part(length):
        bounds = [rng.choice([None, rng.randint(-length, length)]) for _ in "ab"]
        return rng.choice(
            [rng.randrange(-length, length or 1), *[slice(*bounds, rng.choice([1, 1, 2, -1]))] * 3]
        )

    key = [part(length) for length in shape[: rng.randint(0, len(shape))]]
    if key and shape[0] and rng.random() < 0.2:
        key[0] = rng.choice(
            [rng.choices(range(shape[0]), k=3), np.array(rng.choices([False, True], k=shape[0]))]
        )
    for extra in rng.sample([None, ...], rng.choice([0, 0, 1, 2])):
        key.insert(rng.randint(0, len(key)), extra)
    return tuple(key)


def random_step(rng, x, kind):
    """A function of an array like `x` and of another one. It gives one to keep, or None."""
    key, axes, k = random_key(rng, x.shape), rng.sample(range(x.ndim), x.ndim), rng.randint(0, 4)
    shape, order = rng.choice([(-1,), (2, -1), (-1, 3), x.shape[::-1]]), rng.choice("CCF")
    update = rng.choice([operator.ixor, operator.ior] if kind == "bool" else [operator.iadd, operator.isub])
    ufunc, value = (np.bitwise_xor, k > 1) if kind == "bool" else (np.subtract, k)

    def update_item(a, b):
        a[key] = update(a[key], value)

    def in_c_order(a, result):
        """NumPy would lay a result out like its operands, which decides whether `reshape` copies."""
        return result if np.shares_memory(a, result) else result.copy()

    return rng.choice([
        *[lambda a, b: in_c_order(a, a[key])] * 4,
        lambda a, b: a.transpose(axes),
        lambda a, b: in_c_order(a, a.reshape(shape, order=order)),
        lambda a, b: a.ravel(order),
        lambda a, b: a.flatten("CFAK"[k % 4]),
        lambda a, b: np.flip(np.expand_dims(a, 0)),
        lambda a, b: np.squeeze(a),
        lambda a, b: np.broadcast_to(a, (2, *a.shape)),
        lambda a, b: np.diagonal(a, k - 2),
        lambda a, b: a.imag if kind == "complex" and k % 2 else a.real,
        lambda a, b: in_c_order(a, ufunc(a, value)),
        *[lambda a, b: update(a, value), lambda a, b: update(a, np.flip(a))] * 2,
        lambda a, b: update(a[1:], a[:-1]),
        lambda a, b: update(a, a[k % 2]),
        lambda a, b: update(a, b),
        lambda a, b: ufunc(a[:-1], np.flip(a)[1:], out=a[1:]),
        lambda a, b: a.__setitem__(key, value),
        lambda a, b: a.__setitem__(np.s_[1:], a[:-1]),
        lambda a, b: a.__setitem__(..., b),
        lambda a, b: a.__setitem__(a != value, value),
        lambda a, b: a.flat.__setitem__(np.s_[k::2], b.flat[:3]),
        lambda a, b: None if kind == "complex" else a.sort(axes[0]),
        update_item,
    ])  # fmt: skip


@pytest.mark.parametrize("in_place", [False, True], ids=["copied", "in place"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.on_both
def test_random_programs(kind, in_place, monkeypatch):
    monkeypatch.setattr(_runner, "LEAST_VIEW_WORDS", 0 if in_place else 2**31)
    for seed in range(40 if _options.current().engine == "host" and not in_place else 6):
        rng = random.Random(seed)
        pairs = [both(kind, *rng.choice([(6,), (3, 4), (2, 3, 4), (4, 4)]))]
        for number in range(25):
            (x, a), (y, b) = (
                rng.choice([pair for pair in pairs if isinstance(pair[0], np.ndarray)]) for _ in "ab"
            )
            if y.dtype != x.dtype or not x.ndim:
                continue
            step = random_step(rng, x, kind if x.dtype == pairs[0][0].dtype else "real")
            try:
                theirs = step(x, y)
            except (ValueError, IndexError) as error:
                with pytest.raises(type(error)):
                    step(a, b)
                theirs = None
            else:
                ours = step(a, b)
            if theirs is not None and np.size(theirs) < 100:
                assert np.shares_memory(ours, pairs[0][1]) == np.shares_memory(theirs, pairs[0][0]), (
                    seed,
                    number,
                )
                pairs.append((theirs, ours))
            for theirs, ours in pairs:
                assert_alike(ours, theirs)


# Each runs with `a` as a 3 x 4 matrix, `v` as a vector of 10, and `s` as a 3 x 3 matrix.
PROGRAMS = """
row = a[0]; row *= 10
for row in a: row -= 1
for x in v: x -= 1
a[0][1] = 9; a.T[0] = 0; v[:4].sort(); a[:, ::-1].sort(axis=0)
np.add(v[1:], 1, out=v[:-1]); np.negative(a[0], a[1])
a.flat = 7; s.flat[[1, 4]] = 1; s.T.flat[::2] = [5, 6]; r = a.T.flat[3], s.T.flat[1:4]
b = s; s @= s; r = b is s
x = v[3]; old = x; x -= 1; r = old, x
x = v.sum(); old = x; x *= 2; y = old[None]; y += 1; r = old, x, y
x = v[3, ...]; x += 1; y = x[()]; x[...] = 5; r = x, y
np.clip(v, 1, 2, v); np.clip(a[0], 3, 4, out=a[1]); np.take(v, [0, 2], 0, v[1:3])
np.sum(s, 0, None, a[:, 0]); np.cumsum(v[:4], out=a[1]); np.max(s, 1, s[0]); np.add.reduce(a, out=v[:4])
np.matmul(s, s, out=a[:, 1:]); np.dot(s, v[:3], out=v[3:6]); np.concatenate([v[:2], v[:2]], out=a[0])
v[1:] += v[:-1]; s += s.T; s -= s[1]; a[::-1] = a
v[[1, 1, 3, 1]] += 1; v[np.array([3, 3, -3, 8])] = [1, 2, 3, 4]
y = v[1:3]; v[1:3] = [10, 11]; z = a[[1, 2]]; a[[1, 2]] = 0; r = y, z, y.base is v, z.base is None
a[0], a[1] = a[1], a[0]; s[[0, 1]] = s[[1, 0]]; v[0], v[1] = v[1], v[0]
row = a[np.argmax(v[:3])]; row += 1; a[np.int8(1)][np.argmin(a[0])] = 3
a.reshape(2, 6)[1] = 0; a.T.reshape(-1)[0] = 99; v[::2].reshape(5, 1)[1] = 8; v[::2].ravel()[0] = 99
a.T.ravel("K")[1] = 7; a.T.ravel("A")[2] = 6; a.ravel("F")[0] = 9; a.T.reshape(6, 2, order="A")[1] = 5
np.moveaxis(a[None], 0, 2)[1] = 2; np.rot90(s)[0] = 3; np.flipud(a)[0, 0] = 4; s.mT[1] += 1
for k, part in enumerate(np.split(v, [2, 5])): part += k
np.atleast_2d(v)[0, 1] = 5; np.hsplit(a, 2)[1].fill(3); r = np.lib.stride_tricks.sliding_window_view(v, 3)
np.fill_diagonal(s, [7, 8]); np.put(v, [0, 12], [5], mode="wrap"); np.copyto(a.T, s[0], where=a.T > 4)
np.putmask(v, v > 4, v[:3]); np.place(a, a > 5, [0, 1])
np.put_along_axis(s, np.argsort(s, kind="stable")[:, :1], 9, 1)
a[a > 5] = 0; a[..., None, 1][a[:, :1] > 0] += 2; v[::-3][v[::-3] < 9] *= 2
a[np.ix_([0, 2], [1, 3])] *= 2; r = a[:, [[0], [2]]], a[1:, ::-1][[0, 1], 1:3], a[True], a[-1, -1]
r = [np.may_share_memory(v[::2], v[1::2]), np.shares_memory(v[::2], v[1::2]), np.shares_memory(a, a.T[1])]
x, y = np.meshgrid(v[:2], v[2:5]); x += 1; r = x, y
v.real[0] = 4; a.real = 2; b = v.copy(); b += 1; np.copy(s)[0] = 0; (+s)[0] = 0; s.flatten()[0] = 0
"""


@pytest.mark.parametrize("kind", ["real", "int64"])
@pytest.mark.parametrize("program", PROGRAMS.strip().splitlines())
def test_programs_from_numpy_s_manual(program, kind):
    if kind == "int64" and ("@" in program or "matmul" in program):
        pytest.skip("products of matrices take fixed-point numbers")
    arrays = {"a": both(kind, 3, 4), "v": both(kind, 10), "s": both(kind, 3, 3)}
    theirs, ours = (
        {"np": np, "r": ()} | {name: pair[k].copy() for name, pair in arrays.items()} for k in (0, 1)
    )
    exec(program, theirs)
    exec(program, ours)
    for name in arrays:
        assert_alike(ours[name], theirs[name])
    results = (names["r"] if isinstance(names["r"], tuple) else [names["r"]] for names in (ours, theirs))
    for got, expected in zip(*results, strict=True):
        assert np.array_equal(np.asarray(got, float), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_read_only_views_refuse_every_write(kind):
    values, a = both(kind, 3, 3)
    writes = [
        lambda x: x.__setitem__(0, False),
        lambda x: x[:1].fill(False),
        lambda x: x.real.flat.__setitem__(0, False),
        lambda x: setattr(x, "real", False),
        lambda x: np.positive(x, out=x),
        lambda x: np.put(x, 0, False),
        lambda x: x.real.sort(),
    ]
    views = np.broadcast_to(a, (3, 3)), a.diagonal(), sliding_window_view(a[0], 2), a.real.imag
    for view, write in itertools.product(views, writes):
        with pytest.raises(ValueError, match="read-only"):
            write(view)
    assert_alike(a, values)


def test_a_function_that_numpy_runs_on_the_host_cannot_write_to_its_copy():
    k = bf.arange(6)
    with pytest.raises(ValueError, match="read-only"):
        np.nan_to_num(k, copy=False)[0] = 1
    with pytest.raises(TypeError, match=r"no numpy\.add\.at"):
        np.add.at(k, [0], 1)


def test_a_view_is_stored_without_its_base():
    a = bf.random((200, 50), bits=96, seed=1)
    assert len(pickle.dumps(a[3, ::-2])) < 1000
    again = pickle.loads(pickle.dumps(a[3, ::-2]))
    assert (again.to_raw(), again.base) == (a.to_raw()[3][::-2], None)


@pytest.mark.on_both
def test_a_huge_broadcast_takes_no_memory():
    wide = np.broadcast_to(bf.array([1, 2], bits=9600), (2**29, 2))
    assert "2.0]]" in repr(wide)
    assert (wide[:2] + 1).to_ints() == [[2, 3]] * 2


def check_kernels_on_views(bits, size, monkeypatch):
    """The neighbours of a view keep their words and marks."""
    monkeypatch.setattr(_runner, "LEAST_VIEW_WORDS", 0)
    rng = random.Random(bits)
    x = np.array([rng.getrandbits(bits // 2 - 9) - 2 ** (bits // 2 - 10) for _ in range(size)], object)
    a = bf.from_ints(x, bits=bits)
    marked = a[:1] // 0
    a[-1:] = a[1:2] = marked
    expected = x[3:-1] - x[2:-2], x[2:-1:2] * x[2:-1:2]
    with monkeypatch.context() as patch:
        patch.setattr(_move, "gather", None)
        difference = a[3:-1] - a[2:-2]
        a[2:-1:2] *= a[2:-1:2]
        a[3:-1] += difference
    x[2:-1:2] = expected[1]
    x[3:-1] += expected[0]
    assert np.flatnonzero(~bf.isvalid(a)).tolist() == [1, size - 1]
    assert (difference.to_ints(), a[2:-1].to_ints(), a[0].item()) == (
        expected[0].tolist(),
        x[2:-1].tolist(),
        x[0],
    )


@pytest.mark.parametrize(("bits", "size"), [(192, 192), (192, 203), (960, 4107), (960, 192)])
@pytest.mark.on_device
def test_kernels_work_on_views_where_they_lie(bits, size, monkeypatch):
    check_kernels_on_views(bits, size, monkeypatch)


@pytest.mark.parametrize("layout", ["transposed", "rows"])
def test_views_in_every_engine(engine, layout, monkeypatch):
    with bf.options(layout=layout):
        check_kernels_on_views(1152 if engine != "resident" else 96, 139, monkeypatch)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.on_device
def test_views_of_several_axes(layout, monkeypatch):
    """With one lane, as on a GPU, kernels take these too."""
    monkeypatch.setattr("bigfix._arrays._aliasing.takes_view", lambda form: True)
    x = np.arange(2 * 7 * 8).reshape(2, 7, 8)
    with bf.options(layout=layout):
        a = bf.from_ints(x)
        for y in x, a:
            y[0, 1:, ::-2] += y[1, 2, 4:]
    assert a.to_ints() == x.tolist()


@pytest.mark.on_device
def test_a_wrong_kernel_leaves_no_trace_in_a_view(monkeypatch):
    monkeypatch.setattr(_runner, "LEAST_VIEW_WORDS", 0)
    x = np.arange(300)
    with miscompiling("SET_R(w, sum);", "SET_R(w, sum + 1);"):
        a = bf.from_ints(x)
        a[1::2] += 5
        assert a.to_ints() == (x + x % 2 * 5).tolist()


def test_an_update_in_a_fused_function_is_the_same_or_refused():
    def aliased(x):
        y = x * 2
        k = y
        y += 1
        return k

    def through_a_part(x):
        z = bf.Complex(x, x)
        real = z.real
        real += 1
        return z

    def of_the_argument(x):
        x += 1
        return x

    def of_an_array(x):
        total = bf.zeros(1, bits=96)
        total += x
        return total

    def unaliased(x):
        y, total = +x, bf.array(0, bits=96)
        k = np.copy(y)
        y *= 3
        total += y
        return bf.fori_loop(0, 2, lambda i, t: operator.iadd(t, k), total)

    x = bf.array([1], bits=96)
    for function in aliased, through_a_part, of_the_argument, of_an_array:
        with pytest.raises(TypeError, match=r"x = x \+ y for x \+= y"):
            bf.fuse(function)(x)
    with pytest.raises(TypeError, match="cannot change an array"):
        bf.fuse(lambda x, h: x + of_the_argument(h))(x, np.ones(1))
    assert bf.fuse(of_the_argument)(x[0]).item() == 2
    assert bf.fuse(unaliased)(x).tolist() == [5]
    assert x.tolist() == [1]
