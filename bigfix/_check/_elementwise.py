"""The elementwise cases of `bigfix check`: arithmetic, fused code, loops, functions, powers and primes."""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import gmpy2
from gmpy2 import mpz

import bigfix as bf
from bigfix._numbers._types import Format

from . import _oracle
from ._draw import ROWS, Case, awkward
from ._oracle import Outcome, fit, nearest, propagating_marks

NO_DIVISOR = "DIVISION_BY_ZERO"
# Each name has bigfix's function of two arrays, and its reference on (frac_bits, raw a, raw b).
Operations = dict[str, tuple[Callable[[Any, Any], Any], Callable[[int, mpz, mpz], Outcome]]]
SUMS: Operations = {
    "a + b": (operator.add, lambda f, a, b: a + b),
    "a - b": (operator.sub, lambda f, a, b: a - b),
    "maximum": (bf.maximum, lambda f, a, b: max(a, b)),
    "rint(a) - floor(b)": (
        lambda a, b: bf.rint(a >> 1) - bf.floor(b >> 1),
        lambda f, a, b: nearest(a >> 1, 1 << f) - (b >> f + 1) << f,
    ),
}
PRODUCTS: Operations = {
    "a * b": (operator.mul, lambda f, a, b: nearest(a * b, 1 << f)),
    "a *= b": (operator.imul, lambda f, a, b: nearest(a * b, 1 << f)),
    "square": (lambda a, b: bf.square(a), lambda f, a, b: nearest(a * a, 1 << f)),
}
QUOTIENTS: Operations = {
    "a / b": (operator.truediv, lambda f, a, b: nearest(a << f, b) if b else NO_DIVISOR),
    "a // b": (operator.floordiv, lambda f, a, b: a // b << f if b else NO_DIVISOR),
    "a % b": (operator.mod, lambda f, a, b: a % b if b else NO_DIVISOR),
    "a / 12345": (lambda a, b: a / 12345, lambda f, a, b: nearest(a, 12345)),
}
ROOTS: Operations = {
    "sqrt": (
        lambda a, b: bf.sqrt(a),
        lambda f, a, b: gmpy2.isqrt(a << f + 2) + 1 >> 1 if a >= 0 else "DOMAIN",
    )
}
INTEGERS: Operations = {
    "gcd": (bf.gcd, lambda f, a, b: gmpy2.gcd(a, b)),
    "invmod": (
        bf.invmod,
        lambda f, a, b: (
            NO_DIVISOR if not b else pow(int(a), -1, int(b)) if gmpy2.gcd(a, b) == 1 else "DOMAIN"
        ),
    ),
    "mulmod": (lambda a, b: bf.mulmod(a, a, b), lambda f, a, b: a * a % b if b else NO_DIVISOR),
    "multiply_wide": (bf.multiply_wide, lambda f, a, b: a * b),
    "isqrt": (lambda a, b: bf.isqrt(a), lambda f, a, b: gmpy2.isqrt(a) if a >= 0 else "DOMAIN"),
    "bitwise_count": (lambda a, b: bf.bitwise_count(a ^ b), lambda f, a, b: gmpy2.popcount(abs(a ^ b))),
    "a < b": (operator.lt, lambda f, a, b: a < b),
}
# The elementary functions of one real argument, of two, and of a complex one.
OF_ONE = "exp exp2 log log2 log10 sin cos tan arcsin arccos arctan sinh cosh tanh".split()  # noqa: SIM905
OF_TWO = ["arctan2", "hypot", "power"]
OF_COMPLEX = ["exp", "log", "sqrt", "sin", "cos", "angle"]


def _compare_batch(
    case: Case,
    fmt: Format,
    products: float,
    function: Callable[..., Iterable[bf.Array]],
    oracle: Callable[..., list[Outcome]],
    *columns: list[int],
) -> None:
    """Runs `function` on a batch drawn from the columns of operands, and compares each of its results.

    `oracle` takes one row of raw operands, and returns an outcome for each result.
    """
    picks = case.batch(fmt, products)
    results = function(*(case.array(column, fmt, picks) for column in columns))
    for result, outcomes in zip(results, zip(*map(oracle, *columns), strict=True), strict=True):
        case.compare(result, outcomes, picks)


def one_of(operations: Operations, most_bits: int, products: float, case: Case) -> None:
    """Tests a random operation of the table, which costs about `products` multiplications."""
    case.note(name := case.choice(list(operations)))
    fmt, (function, outcome) = case.format(most_bits, operations is INTEGERS), operations[name]
    _compare_batch(
        case,
        fmt,
        products,
        lambda a, b: [function(a, b)],
        lambda a, b: [propagating_marks(partial(outcome, fmt.frac_bits), a, b)],
        case.raws(fmt),
        case.raws(fmt),
    )


def fused(case: Case) -> None:
    """Tests a fused chain of a few operations, each on the latest value and an earlier one."""
    operations = SUMS | PRODUCTS | {"a / b": QUOTIENTS["a / b"]}
    names = case.choices(
        [name for name in operations if name not in ("square", "a *= b")], k=case.randint(2, 5)
    )
    case.note(" then ".join(names))
    fmt, steps = (
        case.format(12_000),
        [(operations[name], case.randrange(k + 1)) for k, name in enumerate(names)],
    )

    def on_device(*values: Any) -> Any:
        for (function, _), other in steps:
            values += (function(values[-1], values[other]),)
        return values[-1]

    def on_host(*values: Outcome) -> list[Outcome]:
        for (_, outcome), other in steps:
            # A marked dividend keeps its own mark only if that is the higher.
            last = 0 if outcome is operations["a / b"][1] and values[other] == 0 else values[-1]
            values += (
                fit(propagating_marks(partial(outcome, fmt.frac_bits), last, values[other]), fmt.bits),
            )
        return [values[-1]]

    _compare_batch(
        case, fmt, 10, lambda a, b: [bf.fuse(on_device)(a, b)], on_host, case.raws(fmt), case.raws(fmt)
    )


def loop(case: Case) -> None:
    """Iterates x -> x * x + c in a `while_loop`, which each element leaves after its own number of rounds."""
    fmt = case.format(30_000)

    def on_device(c: Any) -> Any:
        return bf.while_loop(
            lambda s: (s[0] < 2) & (s[1] < 40), lambda s: (s[0] * s[0] + c, s[1] + 1), (c, 0)
        )

    def on_host(c: int) -> list[Outcome]:
        x, rounds = c, 0
        while x < 2 << fmt.frac_bits and rounds < 40:
            x, rounds = nearest(x * x, 1 << fmt.frac_bits) + c, rounds + 1
        return [x, rounds]

    _compare_batch(
        case, fmt, 40, bf.fuse(on_device), on_host, [awkward(case, fmt.frac_bits + 2) for _ in range(ROWS)]
    )


def elementary(case: Case) -> None:
    case.note(name := case.choice(OF_ONE + OF_TWO))
    fmt = case.format(6000)
    columns = [case.raws(fmt) for _ in range(1 + (name in OF_TWO))]
    oracle = partial(_oracle.of_raws, name, fmt)
    _compare_batch(case, fmt, 300, lambda *arrays: [getattr(bf, name)(*arrays)], oracle, *columns)


def complex_function(case: Case) -> None:
    case.note(name := case.choice(OF_COMPLEX[:-1]))
    fmt = case.format(2500)
    columns = ([awkward(case, fmt.frac_bits + 3) or 1 for _ in range(ROWS)] for _ in range(2))

    def on_device(real: Any, imag: Any) -> list[Any]:
        result = getattr(bf, name)(bf.Complex(real, imag))
        return [result.real, result.imag]

    _compare_batch(case, fmt, 600, on_device, partial(_oracle.of_complex, name, fmt), *columns)


def modular_power(case: Case) -> None:
    case.note(moduli := case.choice(["odd moduli", "any moduli", "one modulus"]))
    fmt = case.format(4500, whole=True)
    xs, es = case.raws(fmt), [case.getrandbits(case.choice([5, 95, 95])) for _ in range(ROWS)]
    ms = [m | (moduli == "odd moduli") or 1 for m in case.raws(fmt)]
    if moduli == "one modulus":
        ms = [case.getrandbits(fmt.bits - 1) + 2] * ROWS
    picks = case.batch(fmt, 250)
    x, e, m = case.array(xs, fmt, picks), case.array(es, Format(96, 96), picks), case.array(ms, fmt, picks)
    result = bf.powmod(x, e, ms[0] if moduli == "one modulus" else m)
    case.compare(result, list(map(gmpy2.powmod, xs, es, ms)), picks)


def primes(case: Case) -> None:
    fmt = case.format(1200, whole=True)
    numbers = [case.getrandbits(fmt.bits - 2) | 1 for _ in range(ROWS)]
    numbers[::3] = map(int, map(gmpy2.next_prime, numbers[::3]))
    _compare_batch(
        case, fmt, 6 * fmt.bits, lambda n: [bf.is_prime(n)], lambda n: [gmpy2.is_prime(n)], numbers
    )
