"""What results have to be, by GMP, MPFR and MPC. None of it uses the library's own steps.

An outcome is a raw integer, or the name of a mark.
"""

import operator
from collections.abc import Callable
from typing import Any

import gmpy2
from gmpy2 import mpfr, mpq, mpz

from bigfix._numbers._marks import Mark
from bigfix._numbers._types import Format

Outcome = Any


def fit(raw: Outcome, bits: int) -> Outcome:
    return raw if isinstance(raw, str) or -(1 << bits - 1) <= raw < 1 << bits - 1 else "OVERFLOW"


def nearest(numerator: Any, denominator: Any) -> Any:
    """With ties to even. The denominator is not zero."""
    quotient, remainder = divmod(2 * mpz(numerator) + denominator, 2 * denominator)
    return quotient - (not remainder and quotient & 1)


def spreading(function: Callable[..., Outcome], *operands: Outcome) -> Outcome:
    """The highest mark of the operands, or else the function of them."""
    marks = [operand for operand in operands if isinstance(operand, str)]
    return max(marks, key=Mark.__getitem__) if marks else function(*map(mpz, operands))


def exact(raw: Any, fmt: Format) -> Any:
    with gmpy2.context(precision=max(2, int(raw).bit_length())):
        return gmpy2.mul_2exp(mpfr(raw), -fmt.frac_bits)


def _reference(name: str) -> Any:
    return {"power": operator.pow, "angle": gmpy2.phase}.get(name) or getattr(gmpy2, name.replace("arc", "a"))


def _rounded(bound: Any, fmt: Format) -> Outcome:
    if gmpy2.is_nan(bound):
        return "DOMAIN"
    if gmpy2.is_infinite(bound) or (bound and gmpy2.get_exp(bound) > fmt.int_bits):
        return "OVERFLOW"
    raw = 0 if gmpy2.get_exp(bound) < -fmt.frac_bits - 2 else round(mpq(bound) * 2**fmt.frac_bits)
    return fit(raw, fmt.bits)


def correctly_rounded(name: str, fmt: Format, *arguments: Any) -> list[Outcome]:
    """Each part of an elementary function. Rounding down and up brackets the exact value."""
    precision = fmt.bits + 64
    while True:
        sides = []
        for direction in gmpy2.RoundDown, gmpy2.RoundUp:
            with gmpy2.context(precision=precision, round=direction):
                value = _reference(name)(*arguments)
                parts = (value.real, value.imag) if isinstance(value, gmpy2.mpc) else (value,)
                pole = name in ("log", "log2", "log10", "power") and arguments[0] == 0
            sides.append(
                ["DIVISION_BY_ZERO" if pole and gmpy2.is_infinite(x) else _rounded(x, fmt) for x in parts]
            )
        if sides[0] == sides[1]:
            return sides[0]
        precision *= 2


def of_raws(name: str, fmt: Format, *raws: Any) -> list[Outcome]:
    return correctly_rounded(name, fmt, *(exact(raw, fmt) for raw in raws))


def of_complex(name: str, fmt: Format, real: Any, imag: Any) -> list[Outcome]:
    return correctly_rounded(name, fmt, gmpy2.mpc(exact(real, fmt), exact(imag, fmt), precision=fmt.bits))
