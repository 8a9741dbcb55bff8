"""The Baillie-PSW primality test, as up to three passes over ever fewer numbers.

The first pass is trial division, by one gcd with a product of small primes. It marks the survivors UNDECIDED,
so the host runs the program again for those alone, as in Ziv's iteration (see _tracing/_ziv.py). The first
retry adds the strong test to base 2, and the second the Lucas test. So the lanes and warps of a slow test are
not spent on numbers that a quick one has ruled out.
"""

import math
from functools import cache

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

from . import _on_host
from ._barrett import Barrett
from ._basics import equals, format_for, integers, literal, magnitude_bits, modulo, plus, trailing_zeros
from ._bits import nearest_root
from ._gcd import odd_gcd
from ._modular import odd_power


@cache
def _small_primes(bits: int) -> list[int]:
    """Lists the first primes, as many as have a product of under `bits` bits."""
    primes, bits_left = [2], bits - 2.0
    while (bits_left := bits_left - math.log2(prime := int(gmpy2.next_prime(primes[-1])))) > 0:
        primes.append(prime)
    return primes


def _odd_part(n: Traced) -> tuple[Traced, Traced]:
    """Returns the odd d and the s for which n = d * 2**s."""
    s = trailing_zeros(n)
    return shifted(n, -s, format_for(n)), s


def _reached_by_squaring(x: Traced, target: Traced, add: int, tries: Traced, n: Traced) -> Traced:
    """Tests whether `target` is among the first `tries` values of x -> x * x + add, modulo n."""

    def step(tries: Traced, x: Traced) -> State:
        return tries - 1, modulo(plus(exact_product(x, x), add), n)

    tries, x = looped(
        lambda tries, x: (tries > 1) & ~equals(x, target), step, (tries, resized(x, format_for(n)))
    )
    reached: Traced = (tries > 0) & equals(x, target)
    return reached


def is_strong(n: Traced, bits: int, wanted: Traced) -> Traced:
    """Tests whether an odd n below 2**bits is a strong probable prime to base 2 (Miller-Rabin).

    With n - 1 = d * 2**s, either 2**d is 1, or one of 2**d, 2**(2 d), ... 2**(2**(s - 1) d) is -1. An element
    that is not `wanted` skips the long loops, and its result means nothing.
    """
    below = plus(n, -1)
    d, s = _odd_part(below)
    x = odd_power(resized(n.trace.constant(2), integer_format(3)), masked(d, wanted), n, bits)
    passes: Traced = equals(x, 1) | _reached_by_squaring(x, below, 0, masked(s, ~equals(x, 1)), n)
    return passes


def _jacobi(a: Traced, b: Traced) -> Traced:
    """Returns the Jacobi symbol (a / b) of two positive int64s, of which b is odd."""

    def step(a: Traced, b: Traced, sign: Traced) -> State:
        odd = a & 1 == 1
        swap = odd & (a < b)
        flips = where(odd, swap & (a & b & 2 != 0), (b ^ b >> 1) & 2 != 0)  # reciprocity; (2 / b)
        return where(odd, abs(a - b), a >> 1), where(swap, a, b), where(flips, -sign, sign)

    _, common, sign = looped(lambda a, b, sign: a != 0, step, (a, b, a.trace.constant(1)))
    return masked(sign, common == 1)


def _lucas_parameter(n: Traced, wanted: Traced) -> State:
    """Returns the least P >= 3 whose Jacobi symbol (P * P - 4 / n) is not 1, and that symbol.

    There is none if n is a square, so such an element must not be `wanted`.
    """

    def step(p: Traced, symbol: Traced) -> State:
        discriminant = (p + 1) * (p + 1) - 4  # the symbol depends only on n modulo four times that
        return p + 1, _jacobi(discriminant, low_bits(modulo(n, 4 * discriminant)))

    return looped(
        lambda p, symbol: symbol == 1, step, (n.trace.constant(2), masked(n.trace.constant(1), wanted))
    )


def is_lucas(n: Traced, bits: int, wanted: Traced) -> Traced:
    """Tests whether an odd n below 2**bits is an extra strong Lucas probable prime.

    The sequence is V(0) = 2, V(1) = P, V(k + 1) = P V(k) - V(k - 1), modulo n. With n + 1 = d * 2**s, either
    V(d) is 2 or -2 and 2 V(d + 1) = P V(d), or one of V(d), V(2 d), ... V(2**(s - 2) d) is 0.
    """
    root = nearest_root(n)
    p, symbol = _lucas_parameter(n, wanted & ~equals(exact_product(root, root), n))
    barrett, (d, s) = Barrett(n, bits), _odd_part(plus(n, 1))

    def step(at: Traced, v: Traced, following: Traced) -> State:
        """Goes from V(k) and V(k + 1) to the pair at 2 k or at 2 k + 1, by the next bit of d."""
        bit = floor_bits(d, 1 - at) & 1 == 1
        half = chosen(bit, following, v)
        odd, even = barrett.product(v, following, -p), barrett.product(half, half, -2)
        return at - 1, chosen(bit, odd, even), chosen(bit, even, odd)

    start = (resized(x, barrett.fmt) for x in (n.trace.constant(2), p))
    _, v, following = looped(lambda at, *_: at > 0, step, (masked(length(d) - 1, symbol == -1), *start))
    v = modulo(v, n)
    balanced = is_zero(modulo(exact_sum(scaled(following, 1), exact_product(v, p), subtract=True), n))
    ends = balanced & (equals(v, 2) | equals(v, plus(n, -2)))
    passes: Traced = (symbol == -1) & (
        ends | _reached_by_squaring(v, n.trace.constant(0), -2, masked(s - 1, (symbol == -1) & ~ends), n)
    )
    return passes


def _is_prime(bits: int, retries: int, given: Traced) -> list[Traced]:
    """Records the pass after `retries` earlier ones. The small primes themselves are found in a bitmap."""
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
    """Records the test. `measured` bounds the bit length of an array's elements, if the caller knows that."""
    operands = tuple(integers("is_prime", n))
    bits = magnitude_bits(n, measured)
    return ziv_step(_is_prime, (bits,), operands, BOOL, _on_host.is_prime(bits))[0]
