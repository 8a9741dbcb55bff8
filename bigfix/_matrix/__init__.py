"""Exact products of matrices, by residues modulo many primes."""
