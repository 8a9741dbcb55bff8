"""Integers that are likely to go wrong, and what Python makes of them."""

import math
import random

import gmpy2
import numpy as np

import bigfix as bf


def edges(bits):
    """Returns the edge cases among the numbers that fit this many bits with their sign."""
    top = 1 << bits - 1
    sizes = 0, 1, 2, 3, 4, 2**31, 2**32 - 1, 2**60, 2**64 + 1, top // 2, top // 2 + 1, top - 2, top - 1
    return [-top, *sizes, *(-n for n in sizes[1:])]


def mixed(bits, count, seed):
    """Returns random numbers of all lengths and both signs, some with long runs of zeros or ones."""
    rng, state = random.Random(seed), gmpy2.random_state(seed)

    def one():
        length = rng.choice([bits - 1, rng.randrange(1, bits)])
        size = int(gmpy2.mpz_rrandomb(state, length)) if rng.random() < 0.3 else rng.getrandbits(length)
        return rng.choice(edges(bits)) if rng.random() < 0.25 else size * rng.choice([1, 1, -1])

    return [one() for _ in range(count)]


def powmod(x, e, m):
    try:
        return int(pow(gmpy2.mpz(x), e, m)) if m > 1 and e >= 0 else pow(x, e, m)
    except ValueError:
        return "DOMAIN" if m else "DIVISION_BY_ZERO"


BY_PYTHON = {
    "powmod": powmod,
    "mulmod": lambda x, y, m: x * y % m if m else "DIVISION_BY_ZERO",
    "invmod": lambda x, m: powmod(x, -1, m),
    "gcd": math.gcd,
    "lcm": math.lcm,
    "isqrt": lambda x: math.isqrt(x) if x >= 0 else "DOMAIN",
    "bit_length": int.bit_length,
    "bitwise_count": int.bit_count,
    "is_prime": lambda n: n > 1 and bool(gmpy2.is_prime(n, 30)),
    "bitwise_and": int.__and__,
    "bitwise_or": int.__or__,
    "bitwise_xor": int.__xor__,
    "invert": int.__invert__,
}
OPERANDS = {"powmod": 3, "mulmod": 3} | dict.fromkeys(
    ["invmod", "gcd", "lcm", "bitwise_and", "bitwise_or", "bitwise_xor"], 2
)


def function(name):
    return getattr(bf, name, None) or getattr(np, name)


def expected(name, operands, bits):
    """Returns Python's result, or the name of the mark that a result of `bits` bits should have."""
    value = BY_PYTHON[name](*operands)
    return "OVERFLOW" if isinstance(value, int) and value >= 1 << bits - 1 else value
