"""Modular arithmetic, greatest common divisors and primality tests for arrays of long integers.

The functions here take traced values, and record the operations of a program that an engine runs later. Only
_folding.py launches a kernel itself. docs/guides/integers.md lists the method of each function.
"""
