"""Reference results from GMP, MPFR and MPC, which share no code with the library's arithmetic.

An outcome is the raw integer that an element must have, or else the name of the mark that it must have.
"""

import operator
from collections.abc import Callable
from typing import TypeAlias

import gmpy2
from gmpy2 import mpc, mpfr, mpq, mpz

from bigfix._numbers._marks import Mark
from bigfix._numbers._types import Format

Raw: TypeAlias = int | mpz
Outcome: TypeAlias = Raw | str


def fit(raw: Outcome, bits: int) -> Outcome:
    """Returns the outcome as it is, or "OVERFLOW" if it does not fit a signed integer of `bits`."""
    return raw if isinstance(raw, str) or -(1 << bits - 1) <= raw < 1 << bits - 1 else "OVERFLOW"


def nearest(numerator: Raw, denominator: Raw) -> mpz:
    """Rounds a quotient to the nearest integer, with ties to even. The denominator must not be zero."""
    quotient, remainder = divmod(2 * mpz(numerator) + denominator, 2 * denominator)
    return quotient - (not remainder and quotient & 1)


def propagating_marks(function: Callable[..., Outcome], *operands: Outcome) -> Outcome:
    """Returns the highest mark among the operands, or `function` of them if none is marked."""
    marks = [operand for operand in operands if isinstance(operand, str)]
    return max(marks, key=Mark.__getitem__) if marks else function(*map(mpz, operands))


def exact(raw: Raw, fmt: Format) -> mpfr:
    """Converts a raw integer to the mpfr that it stands for, without rounding."""
    with gmpy2.context(precision=max(2, int(raw).bit_length())):
        return gmpy2.mul_2exp(mpfr(raw), -fmt.frac_bits)


def _reference(name: str) -> Callable[..., mpfr | mpc]:
    """Returns gmpy2's function for NumPy's name."""
    renamed: dict[str, Callable[..., mpfr | mpc]] = {"power": operator.pow, "angle": gmpy2.phase}
    return renamed[name] if name in renamed else getattr(gmpy2, name.replace("arc", "a"))


def _rounded(bound: mpfr, fmt: Format) -> Outcome:
    if gmpy2.is_nan(bound):
        return "DOMAIN"
    if gmpy2.is_infinite(bound) or (bound and gmpy2.get_exp(bound) > fmt.int_bits):
        return "OVERFLOW"
    raw = 0 if gmpy2.get_exp(bound) < -fmt.frac_bits - 2 else round(mpq(bound) * 2**fmt.frac_bits)
    return fit(raw, fmt.bits)


def correctly_rounded(name: str, fmt: Format, *arguments: mpfr | mpc) -> list[Outcome]:
    """Returns the outcome of an elementary function: one for a real result, and two for a complex one.

    This is Ziv's iteration: the precision doubles until the values rounded down and up give the same outcome.
    """
    precision = fmt.bits + 64
    while True:
        sides = []
        for direction in gmpy2.RoundDown, gmpy2.RoundUp:
            with gmpy2.context(precision=precision, round=direction):
                value = _reference(name)(*arguments)
                parts = (value.real, value.imag) if isinstance(value, mpc) else (value,)
                pole = name in ("log", "log2", "log10", "power") and arguments[0] == 0
            sides.append(
                ["DIVISION_BY_ZERO" if pole and gmpy2.is_infinite(x) else _rounded(x, fmt) for x in parts]
            )
        if sides[0] == sides[1]:
            return sides[0]
        precision *= 2


def of_raws(name: str, fmt: Format, *raws: Raw) -> list[Outcome]:
    return correctly_rounded(name, fmt, *(exact(raw, fmt) for raw in raws))


def of_complex(name: str, fmt: Format, real: Raw, imag: Raw) -> list[Outcome]:
    return correctly_rounded(name, fmt, mpc(exact(real, fmt), exact(imag, fmt), precision=fmt.bits))
