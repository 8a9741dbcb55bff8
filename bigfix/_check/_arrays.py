"""The cases of `bigfix check` that combine elements: reductions, sorts, moves and matrices.

The reference is NumPy on object arrays of raw integers.
"""

import math

import numpy as np
from gmpy2 import mpz

import bigfix as bf
from bigfix._backend._runner import LEAST_VIEW_WORDS
from bigfix._numbers._values import Objects

from ._draw import Case, awkward
from ._oracle import nearest

MOST_WORDS = 1 << 20  # in an array


def _some_array(case: Case, most_bits: int) -> tuple[bf.Array, Objects]:
    """Returns a random array of three axes, and its raw integers."""
    fmt = case.format(most_bits)
    size = min(100_000, MOST_WORDS // fmt.words) ** case.random() ** 0.5
    shares = [case.random() ** 3 for _ in range(3)]
    lengths = [round(size ** (share / sum(shares))) for share in shares]
    case.note(f"shape {tuple(lengths)}")
    raws = case.raws(fmt, 200)
    picks = case.picks(lengths, len(raws))
    return case.array(raws, fmt, picks), np.array(raws, object)[picks]


def along_an_axis(case: Case) -> None:
    case.note(name := case.choice(["sum", "cumsum", "min", "argmax"]))
    (array, raws), axis = _some_array(case, 50_000), case.randrange(3)
    case.note(f"axis {axis}")
    case.compare(getattr(bf, name)(array, axis), getattr(np, name)(raws, axis).ravel())


def sort(case: Case) -> None:
    (array, raws), axis = _some_array(case, 50_000), case.randrange(3)
    case.note(f"axis {axis}")
    order = np.argsort(raws, axis, kind="stable")
    case.compare(bf.argsort(array, axis), order.ravel())
    case.compare(bf.sort(array, axis), np.take_along_axis(raws, order, axis).ravel())


def moves(case: Case) -> None:
    array, raws = _some_array(case, 50_000)
    axes, rows = case.sample(range(3), 3), case.picks(7, len(raws))
    key = tuple(slice(None, None, case.choice([1, 1, -1, 3])) for _ in range(3))
    case.compare(array.transpose(axes), raws.transpose(axes).ravel())
    for index in key, rows:
        case.compare(array[index], raws[index].ravel())
    array[key], raws[key] = array[key][::-1].copy(), raws[key][::-1].copy()
    case.compare(array, raws.ravel())
    case.compare(bf.from_ints((raws >> 8).ravel().tolist(), bits=array.bits), (raws >> 8).ravel())


def views(case: Case) -> None:
    """Updates overlapping strided views that are large enough for kernels to use without copying them."""
    fmt = case.format(30_000)
    raws, step = [raw >> 2 for raw in case.raws(fmt, 200)], case.choice([1, 2, -1])
    picks = case.picks(
        (case.choice([1, 3]), LEAST_VIEW_WORDS * 2 // fmt.words + case.randint(9, 99)), len(raws)
    )
    case.note(f"shape {picks.shape}, step {step}")
    array, expected = case.array(raws, fmt, picks), np.array(raws, object)[picks]
    for a in array, expected:
        a[:, 2:-1][:, ::step] += (a[:, 3:] - a[:, 1:-2])[:, ::step]
    case.compare(array, expected.ravel())


def matrix_product(case: Case) -> None:
    """Multiplies matrices made of five distinct rows and columns, so that the reference is cheap."""
    fmt = case.format(6000)
    most = (MOST_WORDS / fmt.words) ** 0.5 / (1 if case.hardware.gpu else 2)
    rows, depth, columns = (math.ceil(most ** case.random() ** 0.3) for _ in range(3))
    case.note(f"{rows} x {depth} x {columns}")
    a, b = (np.array([mpz(awkward(case, fmt.frac_bits + 5)) for _ in range(5 * depth)], object) for _ in "ab")
    row, column = case.picks((rows, 1), 5), case.picks((1, columns), 5)
    left = case.array(a.tolist(), fmt, row * depth + np.arange(depth))
    right = case.array(b.tolist(), fmt, np.arange(depth)[:, None] * 5 + column)
    totals = (a.reshape(5, depth) @ b.reshape(depth, 5)).flat
    case.compare(left @ right, [nearest(total, 1 << fmt.frac_bits) for total in totals], row * 5 + column)


def linear_system(case: Case) -> None:
    """Solves a system with a known solution. Its integer matrix is diagonally dominant, and so regular."""
    fmt, n = case.format(6000), case.choice([2, 7, 40, 150])
    case.note(f"{n} equations")
    matrix = (case.picks((n, n), 19) - 9 + 10 * n * np.eye(n, dtype=int)).astype(object)
    solution = np.array([awkward(case, fmt.frac_bits + 2) for _ in range(3 * n)], object).reshape(n, 3)

    def stored(raws: Objects) -> bf.Array:
        return bf.from_raw(raws.tolist(), bits=fmt.bits, int_bits=fmt.int_bits)

    result = bf.linalg.solve(stored(matrix << fmt.frac_bits), stored(matrix @ solution))
    case.compare(result, solution.ravel())
