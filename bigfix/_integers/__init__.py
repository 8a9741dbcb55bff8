"""Modular arithmetic, common divisors and primes, written over the primitives."""
