"""Adds up an array without seeing it, by Paillier's scheme. Run it with `python examples/paillier.py`.

This shows the arithmetic. It is not fit to guard secrets, since bigfix's running times depend on them.
"""

import math
import secrets
from collections.abc import Sequence

import bigfix as bf


def two_primes(bits: int) -> list[int]:
    found: set[int] = set()
    while len(found) < 2:
        candidates = bf.from_ints([secrets.randbits(bits) | 3 << bits - 2 | 1 for _ in range(2 * bits)])
        found.update(candidates[bf.is_prime(candidates)].to_ints())
    return list(found)[:2]


def encrypt(values: Sequence[int], n: int) -> bf.Array:
    """Encrypts each value as (1 + n)**value * r**n modulo n**2, with a new random r."""
    masks = bf.powmod([1 + secrets.randbelow(n - 1) for _ in values], n, n * n)
    hidden: bf.Array = bf.mulmod([1 + n * value for value in values], masks, n * n)
    return hidden


def encrypted_sum(hidden: bf.Array, n: int) -> bf.Array:
    """Multiplies all ciphertexts, which encrypts the sum of their values. This needs only the public n."""
    while (half := len(hidden) // 2) > 0:
        hidden = bf.concatenate(
            [bf.mulmod(hidden[:half], hidden[half : 2 * half], n * n), hidden[2 * half :]]
        )
    total: bf.Array = hidden[0]
    return total


def decrypt(hidden: bf.Array, p: int, q: int) -> bf.Array:
    n, order = p * q, math.lcm(p - 1, q - 1)
    values: bf.Array = bf.mulmod((pow(hidden, order, n * n) - 1) // n, pow(order, -1, n), n)
    return values


def main() -> None:
    p, q = two_primes(1024)
    salaries = [30_000 + secrets.randbelow(70_000) for _ in range(256)]
    total = decrypt(encrypted_sum(encrypt(salaries, p * q), p * q), p, q)
    print(f"decrypted sum {total.to_ints():,}, plain sum {sum(salaries):,}")


if __name__ == "__main__":
    main()
