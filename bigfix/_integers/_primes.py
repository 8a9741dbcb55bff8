"""The Baillie-PSW test. Each attempt takes one more of its stages, for the numbers that passed the last."""

import math
from functools import cache
from typing import Any

import gmpy2

from bigfix._numbers._format import integer_format
from bigfix._numbers._marks import UNDECIDED
from bigfix._numbers._types import BOOL
from bigfix._ops._arithmetic import masked, where
from bigfix._ops._exact import exact_product, exact_sum
from bigfix._ops._scaled import compare, length, low_bits, marked, resized, scaled, shifted, unmarked
from bigfix._ops._steps import State, chosen, floor_bits, is_negative, is_odd, is_zero, looped
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced
from bigfix._tracing._ziv import ziv_step

from ._barrett import Residues
from ._basics import equals, format_for, integers, literal, magnitude_bits, modulo, plus, trailing_zeros
from ._bits import nearest_root
from ._gcd import odd_gcd
from ._modular import odd_power


@cache
def _small_primes(bits: int) -> list[int]:
    """The first ones, as many as have a product of under that many bits."""
    primes, room = [2], bits - 2.0
    while (room := room - math.log2(prime := int(gmpy2.next_prime(primes[-1])))) > 0:
        primes.append(prime)
    return primes


def _split(n: Traced) -> tuple[Traced, Traced]:
    """The odd d and the s of n = d * 2**s."""
    s = trailing_zeros(n)
    return shifted(n, -s, format_for(n)), s


def _meets(x: Traced, target: Traced, add: int, tries: Traced, n: Traced) -> Any:
    """Whether the target is among the first `tries` of x, x * x + add, and so on, modulo n."""

    def step(tries: Traced, x: Traced) -> State:
        return tries - 1, modulo(plus(exact_product(x, x), add), n)

    tries, x = looped(
        lambda tries, x: (tries > 1) & ~equals(x, target), step, (tries, resized(x, format_for(n)))
    )
    return (tries > 0) & equals(x, target)


def is_strong(n: Traced, bits: int, wanted: Traced) -> Any:
    """The strong test to base 2: with n - 1 = d * 2**s, 2**d is 1, or one of its first s squares is -1."""
    below = plus(n, -1)
    d, s = _split(below)
    x = odd_power(resized(n.trace.constant(2), integer_format(3)), masked(d, wanted), n, bits)
    return equals(x, 1) | _meets(x, below, 0, masked(s, ~equals(x, 1)), n)


def _jacobi(a: Traced, b: Traced) -> Traced:
    """The symbol (a / b) of two positive int64s, of which b is odd."""

    def step(a: Any, b: Any, sign: Any) -> State:
        odd = a & 1 == 1
        swap = odd & (a < b)
        flips = where(odd, swap & (a & b & 2 != 0), (b ^ b >> 1) & 2 != 0)  # reciprocity; (2 / b)
        return where(odd, abs(a - b), a >> 1), where(swap, a, b), where(flips, -sign, sign)

    _, common, sign = looped(lambda a, b, sign: a != 0, step, (a, b, a.trace.constant(1)))
    return masked(sign, common == 1)


def _lucas_parameter(n: Traced, wanted: Traced) -> State:
    """The least P from 3 whose symbol (P * P - 4 / n) is not 1, and that symbol. n must not be a square."""

    def step(p: Any, symbol: Traced) -> State:
        discriminant = (p + 1) * (p + 1) - 4  # the symbol depends only on n modulo four times that
        return p + 1, _jacobi(discriminant, low_bits(modulo(n, 4 * discriminant)))

    return looped(
        lambda p, symbol: symbol == 1, step, (n.trace.constant(2), masked(n.trace.constant(1), wanted))
    )


def is_lucas(n: Traced, bits: int, wanted: Traced) -> Any:
    """The extra strong Lucas test, on V(0) = 2, V(1) = P, V(k + 1) = P V(k) - V(k - 1).

    With n + 1 = d * 2**s, either V(d) is 2 or -2 and 2 V(d + 1) = P V(d), or one of V(d), V(2 d), ...
    V(2**(s - 2) d) is 0.
    """
    root = nearest_root(n)
    p, symbol = _lucas_parameter(n, wanted & ~equals(exact_product(root, root), n))
    residues, (d, s) = Residues(n, bits), _split(plus(n, 1))

    def step(at: Any, v: Traced, following: Traced) -> State:
        """From V(k) and V(k + 1) to those of 2 k or 2 k + 1."""
        bit = floor_bits(d, 1 - at) & 1 == 1
        half = chosen(bit, following, v)
        odd, even = residues.product(v, following, -p), residues.product(half, half, -2)
        return at - 1, chosen(bit, odd, even), chosen(bit, even, odd)

    start = (resized(x, residues.fmt) for x in (n.trace.constant(2), p))
    _, v, following = looped(lambda at, *_: at > 0, step, (masked(length(d) - 1, symbol == -1), *start))
    v = modulo(v, n)
    balanced = is_zero(modulo(exact_sum(scaled(following, 1), exact_product(v, p), subtract=True), n))
    ends = balanced & (equals(v, 2) | equals(v, plus(n, -2)))
    return (symbol == -1) & (
        ends | _meets(v, n.trace.constant(0), -2, masked(s - 1, (symbol == -1) & ~ends), n)
    )


def _is_prime(bits: int, retries: int, given: Traced) -> list[Traced]:
    trace, primes = given.trace, _small_primes(max(bits, 64))
    n = resized(masked(given, ~is_negative(given)), integer_format(bits + 2))
    small = ~compare(trace.constant(primes[-1]), n)
    listed = floor_bits(literal(trace, sum(1 << p for p in primes)), -masked(low_bits(n), small)) & 1 == 1
    candidate = is_odd(n) & ~small
    n = chosen(~candidate, trace.constant(3), n)
    common = odd_gcd(n, masked(literal(trace, int(gmpy2.primorial(primes[-1]))), candidate))
    passes = candidate & (equals(common, 1) | equals(common, -1))
    for test in (is_strong, is_lucas)[:retries]:
        passes &= test(n, bits, passes)
    result = (small & listed) | passes
    result = result if retries >= 2 else marked(result, passes, UNDECIDED)
    return [where(unmarked(given), result, trace.constant(0, BOOL))]


def is_prime(n: Term, measured: int | None) -> Traced:
    operands = tuple(integers("is_prime", n))
    return ziv_step(_is_prime, (magnitude_bits(n, measured),), operands, (BOOL,))[0]
