"""exp, log, trigonometry and real powers, correctly rounded: each result is the exact value rounded once.

_real.py, _complex.py and _power.py define the functions. They build on the approximations in _exponential.py
and _logarithm.py, which _attempt.py rounds by Ziv's iteration. Nothing here computes on arrays: each function
records the operations of a program, which an engine runs later. docs/guides/functions.md describes the
method.
"""
