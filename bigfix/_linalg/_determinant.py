"""Correctly rounded determinants, from the inverse Cholesky factor Y of A^H A (see _definite.py).

A Y is unitary but for a tiny error, and Y is triangular with a positive diagonal. So det(A) is the phase of
det(A Y), divided by the product of Y's diagonal.

A singular matrix has no such Y. For it, Hadamard's inequality proves that the determinant rounds to 0.
"""

import math
from bisect import bisect

import gmpy2
import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._types import Format

from ._definite import FIRST_ACCURACY, ROUNDS_BEFORE_SINGULARITY_TEST, Definite, SplitStack
from ._dyadic import SLACK, Dyadic, Objects
from ._modular import have_a_zero_minor
from ._progress import report
from ._rounding import nearest
from ._systems import LeastSquares

MOST_BITS_BY_ROUNDS = 1000  # a round gains about 20; beyond this, a dependent column is the quicker proof


def _logarithms(row: Dyadic, least: float = -math.inf) -> NDArray[np.float64]:
    """Returns log2 of the product of each row's magnitudes, counting none as less than 2**least."""
    values, exponents = row.frexp()
    with np.errstate(divide="ignore"):
        return np.asarray(np.maximum(np.log2(abs(values)) + exponents, least).sum(axis=(1, 2)))


def _products(row: Dyadic) -> Objects:
    """Returns the product of each row's entries, as an mpc at the precision of gmpy2's context."""
    numbers = np.frompyfunc(gmpy2.mpc, len(row.parts), 1)(*row.integers())
    return np.asarray(numbers.prod(axis=(1, 2)) * gmpy2.exp2(row.exponent * row.shape[2]), object)


def _phases(unitary: Dyadic, accuracy: int) -> Objects:
    """Returns det(U) / |det(U)| to the given accuracy, for matrices U that are unitary to about 50 bits."""
    floats, device = unitary.floats(), unitary.device
    if not unitary.is_complex:
        return np.asarray(np.linalg.slogdet(floats).sign.astype(int), object)
    # V^H U V has the same phase, whatever V is. The eigenvectors of U's Hermitian part make it diagonal,
    # unless two of U's eigenvalues coincide in that part. Multiplying U by another phase separates them.
    angle, defect = 0, None
    while defect is None or defect.log_norm > -8:
        rotated = floats * np.exp(1j * (angle := angle + 1))
        basis = np.linalg.eigh(rotated + rotated.conj().mT).eigenvectors
        phases = Dyadic.from_floats(device, (basis * (floats @ basis).conj()).sum(axis=1, keepdims=True), 64)
        v = Dyadic.from_floats(device, basis, 64)
        m = v.H.times(unitary.times(v, accuracy + SLACK), accuracy + SLACK).entrywise(
            phases, accuracy + SLACK
        )
        defect = m.identity_minus()
    # Triangular factors on both sides, whose determinants are known, square the defect.
    factors = _products(phases)
    while defect.log_norm > -accuracy:
        report("finding the phase", -defect.log_norm / accuracy)
        factors *= _products(defect.diagonal() + m.scalar(1))
        m += m.times(defect.weighted((0, 1, 1)), accuracy + SLACK)
        m += defect.weighted((1, 0, 0)).times(m, accuracy + SLACK)
        defect = m.identity_minus()
    return np.asarray(abs(factors) / factors, object)


def _rounded(a: Dyadic, definite: Definite, fmt: Format) -> list[Objects]:
    """Returns the raw real and imaginary parts of the rounded determinants.

    A determinant that is too large for the format is replaced by some other value that is too large.
    """
    definite.refine(50)
    sizes = -_logarithms(definite.y.diagonal())
    too_large = sizes > fmt.int_bits + 2

    def approximate(accuracy: int) -> Dyadic:
        relative = max(accuracy + math.ceil(sizes.max(where=~too_large, initial=-accuracy)), 0) + SLACK
        definite.refine(relative)
        with gmpy2.context(precision=relative + SLACK):
            phases = _phases(a.times(definite.y, max(relative, 64)), relative)
            scaled = phases / _products(definite.y.diagonal()) * gmpy2.exp2(accuracy + 2)
        scaled[too_large] = gmpy2.mpc(gmpy2.exp2(fmt.int_bits + accuracy + 2))
        parts = [[int(x.real) for x in scaled], [int(x.imag) for x in scaled]][: len(a.parts)]
        return Dyadic.from_integers(
            a.device, [np.array(part, object)[:, None, None] for part in parts], -accuracy - 2
        )

    return [part.ravel() for part in nearest(approximate, fmt.frac_bits).integers()]


def _has_dependent_column(a: Dyadic, gram: Dyadic, fmt: Format) -> bool:
    """Tries to prove that one matrix's determinant rounds to 0, from a column in the span of earlier ones.

    Minors modulo random primes only suggest the column. The proof is Hadamard's inequality, with that column
    replaced by its least-squares residual.
    """
    order = a.shape[2]
    k = bisect(range(1, order + 1), False, key=lambda n: have_a_zero_minor(gram.take(np.s_[:, :n, :n]))[0])
    if k == order:
        return False
    size = max(a.log_norm, 0)
    accuracy, residual = fmt.frac_bits + 3 + (order - 1) * size, a.take(np.s_[:, :, k : k + 1])
    if k:
        before = a.take(np.s_[:, :, :k])
        residual -= before.times(LeastSquares(before, fmt.bits).solve(residual, accuracy + size + SLACK))
    return residual.log_norm <= -accuracy


def determinants(a: Dyadic, fmt: Format) -> Dyadic:
    """Returns the determinants, rounded to `fmt`. If either part of one is out of range, both are made so."""
    report("factoring")
    result, definite = np.zeros((len(a.parts), a.shape[0]), object), Definite(a.H.times(a), fmt.bits)
    for count, congruent in enumerate(definite.rounds(), 1):
        # By Hadamard's inequality, these are the bits still needed to show that a determinant rounds to 0.
        y_sizes = _logarithms(definite.y.diagonal())
        bits_left = _logarithms(congruent.diagonal(), 32 - FIRST_ACCURACY) / 2 - y_sizes + fmt.frac_bits + 3
        for k in (
            np.flatnonzero(bits_left > MOST_BITS_BY_ROUNDS) if count == ROUNDS_BEFORE_SINGULARITY_TEST else ()
        ):
            if _has_dependent_column(a.take(np.s_[k : k + 1]), definite.gram.take(np.s_[k : k + 1]), fmt):
                bits_left[k] = -1
        if (bits_left < 0).all():
            break
        if (bits_left < 0).any():
            raise SplitStack(bits_left < 0)
    else:
        result[:] = _rounded(a, definite, fmt)
    top = 1 << fmt.bits - 1
    result[:, ((result < -top) | (result >= top)).any(axis=0)] = top
    return Dyadic.from_integers(a.device, list(result[..., None, None]), -fmt.frac_bits)
