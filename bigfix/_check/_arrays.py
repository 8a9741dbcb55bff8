"""The cases in which elements meet: reductions, sorts, moves and matrices. NumPy does them on objects."""

import math
from typing import Any

import numpy as np
from gmpy2 import mpz

import bigfix as bf
from bigfix._backend._runner import LEAST_VIEW_WORDS

from ._draw import Draw, awkward
from ._oracle import nearest

MOST_WORDS = 1 << 20  # in an array


def _some_array(draw: Draw, most_bits: int) -> tuple[Any, Any]:
    """Of three axes, and its raw integers."""
    fmt = draw.format(most_bits)
    size = min(100_000, MOST_WORDS // fmt.words) ** draw.random() ** 0.5
    shares = [draw.random() ** 3 for _ in range(3)]
    lengths = [round(size ** (share / sum(shares))) for share in shares]
    draw.note(f"shape {tuple(lengths)}")
    raws = draw.raws(fmt, 200)
    picks = draw.picks(lengths, len(raws))
    return draw.array(raws, fmt, picks), np.array(raws, object)[picks]


def along_an_axis(draw: Draw) -> None:
    draw.note(name := draw.choice(["sum", "cumsum", "min", "argmax"]))
    (array, raws), axis = _some_array(draw, 50_000), draw.randrange(3)
    draw.note(f"axis {axis}")
    draw.compare(getattr(bf, name)(array, axis), getattr(np, name)(raws, axis).ravel())


def sort(draw: Draw) -> None:
    (array, raws), axis = _some_array(draw, 50_000), draw.randrange(3)
    draw.note(f"axis {axis}")
    order = np.argsort(raws, axis, kind="stable")
    draw.compare(bf.argsort(array, axis), order.ravel())
    draw.compare(bf.sort(array, axis), np.take_along_axis(raws, order, axis).ravel())


def moves(draw: Draw) -> None:
    array, raws = _some_array(draw, 50_000)
    axes, rows = draw.sample(range(3), 3), draw.picks(7, len(raws))
    key = tuple(slice(None, None, draw.choice([1, 1, -1, 3])) for _ in range(3))
    draw.compare(array.transpose(axes), raws.transpose(axes).ravel())
    for index in key, rows:
        draw.compare(array[index], raws[index].ravel())
    array[key], raws[key] = array[key][::-1].copy(), raws[key][::-1].copy()
    draw.compare(array, raws.ravel())
    draw.compare(bf.from_ints((raws >> 8).ravel().tolist(), bits=array.bits), (raws >> 8).ravel())


def views(draw: Draw) -> None:
    """Large enough for kernels to work on them where they lie."""
    fmt = draw.format(30_000)
    raws, step = [raw >> 2 for raw in draw.raws(fmt, 200)], draw.choice([1, 2, -1])
    picks = draw.picks(
        (draw.choice([1, 3]), LEAST_VIEW_WORDS * 2 // fmt.words + draw.randint(9, 99)), len(raws)
    )
    draw.note(f"shape {picks.shape}, step {step}")
    array, expected = draw.array(raws, fmt, picks), np.array(raws, object)[picks]
    for a in array, expected:
        a[:, 2:-1][:, ::step] += (a[:, 3:] - a[:, 1:-2])[:, ::step]
    draw.compare(array, expected.ravel())


def matrix_product(draw: Draw) -> None:
    """Its rows and columns are copies of a few."""
    fmt = draw.format(6000)
    most = (MOST_WORDS / fmt.words) ** 0.5 / (1 if draw.hardware.gpu else 2)
    rows, depth, columns = (math.ceil(most ** draw.random() ** 0.3) for _ in range(3))
    draw.note(f"{rows} x {depth} x {columns}")
    a, b = (np.array([mpz(awkward(draw, fmt.frac_bits + 5)) for _ in range(5 * depth)], object) for _ in "ab")
    row, column = draw.picks((rows, 1), 5), draw.picks((1, columns), 5)
    left = draw.array(a.tolist(), fmt, row * depth + np.arange(depth))
    right = draw.array(b.tolist(), fmt, np.arange(depth)[:, None] * 5 + column)
    totals = (a.reshape(5, depth) @ b.reshape(depth, 5)).flat
    draw.compare(left @ right, [nearest(total, 1 << fmt.frac_bits) for total in totals], row * 5 + column)


def linear_system(draw: Draw) -> None:
    """A matrix of small integers makes the right side exact, and a large diagonal makes it regular."""
    fmt, n = draw.format(6000), draw.choice([2, 7, 40, 150])
    draw.note(f"{n} equations")
    matrix = (draw.picks((n, n), 19) - 9 + 10 * n * np.eye(n, dtype=int)).astype(object)
    solution = np.array([awkward(draw, fmt.frac_bits + 2) for _ in range(3 * n)], object).reshape(n, 3)

    def stored(raws: Any) -> Any:
        return bf.from_raw(raws.tolist(), bits=fmt.bits, int_bits=fmt.int_bits)

    result = bf.linalg.solve(stored(matrix << fmt.frac_bits), stored(matrix @ solution))
    draw.compare(result, solution.ravel())
