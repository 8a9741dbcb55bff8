"""The cases of `bigfix check` for floats, whose results are those of MPFR."""

import operator

import gmpy2
import numpy as np
from gmpy2 import mpz

import bigfix as bf
from bigfix._numbers._types import Float
from bigfix._numbers._values import HostValue

from ._draw import ROWS, Case, Picks, awkward
from ._elementwise import OF_ONE
from ._oracle import Outcome

MOST_ROWS = 2000  # of a matrix, since the host may have to compute them all
BASIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}


def _some_floats(case: Case, most_bits: int, products: float) -> tuple[Float, Picks]:
    storage = case.format(most_bits)
    fmt = Float(max(2, storage.bits - 63 - case.randrange(96)))
    case.note(f"precision {fmt.bits:,}")
    return fmt, case.batch(storage, products)


def _values(case: Case, fmt: Float, sizes: list[int], count: int = ROWS) -> list[HostValue]:
    """Draws mpfrs that are under 2 to the power of one of the sizes."""
    context = gmpy2.context(precision=fmt.bits)
    return [
        context.mul(mpz(awkward(case, fmt.bits + 1)), gmpy2.mpfr(2) ** (case.choice(sizes) - fmt.bits))
        for _ in range(count)
    ]


def _array(values: list[HostValue], fmt: Float, picks: Picks) -> bf.Array:
    words = bf.array(values, bits=fmt.bits, floating=True).to_words()
    return bf.from_words(words[picks], bits=fmt.bits, floating=True)


def _outcome(fmt: Float, value: HostValue, divisor: HostValue = 1) -> Outcome:
    if not divisor or gmpy2.is_infinite(value):
        return "DIVISION_BY_ZERO"
    return "DOMAIN" if gmpy2.is_nan(value) else fmt.raw_of(value)


def arithmetic(case: Case) -> None:
    case.note(name := case.choice([*BASIC, "sqrt"]))
    fmt, picks = _some_floats(case, 40_000, 10)
    gaps = case.choice([[0, 1, 3], [0, 0, 1, 28, 60, 64, fmt.bits - 1, fmt.bits + 1, -3 * fmt.bits]])
    columns = [_values(case, fmt, gaps) for _ in range(1 + (name in BASIC))]
    result = BASIC.get(name, bf.sqrt)(*(_array(column, fmt, picks) for column in columns))
    oracle, divisors = (
        getattr(gmpy2.context(precision=fmt.bits), name),
        columns[-1] if name == "div" else [1] * ROWS,
    )
    case.compare(
        result, [_outcome(fmt, *pair) for pair in zip(map(oracle, *columns), divisors, strict=True)], picks
    )


def function(case: Case) -> None:
    case.note(name := case.choice(OF_ONE))
    fmt, picks = _some_floats(case, 6000, 100)
    values, context = _values(case, fmt, [0, 0, 1, 4, -20, -fmt.bits]), gmpy2.context(precision=fmt.bits)
    outcomes = [_outcome(fmt, getattr(context, name.replace("arc", "a"))(x)) for x in values]
    case.compare(getattr(bf, name)(_array(values, fmt, picks)), outcomes, picks)


def sums(case: Case) -> None:
    """Multiplies a matrix of a few distinct rows by a vector, and sums those rows."""
    (fmt, picks), depth = _some_floats(case, 6000, 100), case.choice([2, 9, 40])
    picks = picks[:MOST_ROWS]
    sizes, context = case.choice([[0, 5], [0, 70, fmt.bits]]), gmpy2.context(precision=fmt.bits)
    rows, vector = [_values(case, fmt, sizes, depth) for _ in range(ROWS)], _values(case, fmt, sizes, depth)
    matrix, exact = _array(rows, fmt, picks), gmpy2.context(precision=2 * fmt.bits)
    products = [context.fsum(list(map(exact.mul, row, vector))) for row in rows]
    case.compare(matrix @ _array(vector, fmt, np.arange(depth)), list(map(fmt.raw_of, products)), picks)
    case.compare(matrix.sum(1), [fmt.raw_of(context.fsum(row)) for row in rows], picks)
