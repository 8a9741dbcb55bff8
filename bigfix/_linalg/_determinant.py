"""Determinants. With Y from `Definite` for A^H A, A Y is all but unitary.

So the determinant of A is the phase of that of A Y, over the product of Y's diagonal.
"""

import math
from typing import Any

import gmpy2
import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._types import Format

from ._definite import FIRST_ACCURACY, Definite
from ._dyadic import SLACK, Dyadic, Objects
from ._progress import report
from ._rounding import nearest


def _logarithms(row: Dyadic, least: float = -math.inf) -> NDArray[np.float64]:
    """Of the product of each row's sizes, of which none counts as under 2**least."""
    values, exponents = row.floating()
    with np.errstate(divide="ignore"):
        return np.asarray(np.maximum(np.log2(abs(values)) + exponents, least).sum(axis=(1, 2)))


def _products(row: Dyadic) -> Objects:
    """Of each row's entries, at the precision of gmpy2's context."""
    numbers = np.frompyfunc(gmpy2.mpc, len(row.parts), 1)(*row.integers())
    return np.asarray(numbers.prod(axis=(1, 2)) * gmpy2.exp2(row.exponent * row.shape[2]), object)


def _phases(unitary: Dyadic, accuracy: int) -> Objects:
    """Of the determinants of matrices that are unitary to about 50 bits."""
    floats, device = unitary.floats(), unitary.device
    if not unitary.is_complex:
        return np.asarray(np.linalg.slogdet(floats).sign.astype(int), object)
    # V^H U V has the same phase, whatever V is. The eigenvectors of a Hermitian part make it diagonal, unless
    # two of U's eigenvalues happen to meet in that part. Turning U by another angle parts them.
    angle, defect = 0, None
    while defect is None or defect.norm > -8:
        turned = floats * np.exp(1j * (angle := angle + 1))
        basis = np.linalg.eigh(turned + turned.conj().mT).eigenvectors
        turns = Dyadic.from_floats(device, (basis * (floats @ basis).conj()).sum(axis=1, keepdims=True), 64)
        v = Dyadic.from_floats(device, basis, 64)
        m = v.H.times(unitary.times(v, accuracy + SLACK), accuracy + SLACK).entrywise(turns, accuracy + SLACK)
        defect = m.from_identity()
    # Triangular factors on both sides, whose determinants are known, square the defect.
    factors = _products(turns)
    while defect.norm > -accuracy:
        report("finding the phase", -defect.norm / accuracy)
        factors *= _products(defect.diagonal() + m.scalar(1))
        m += m.times(defect.weighted((0, 1, 1)), accuracy + SLACK)
        m += defect.weighted((1, 0, 0)).times(m, accuracy + SLACK)
        defect = m.from_identity()
    return np.asarray(abs(factors) / factors, object)


def _rounded(a: Dyadic, definite: Definite, fmt: Format) -> list[Objects]:
    """The raw parts. Any that is too large for the format is only sure to be that."""
    definite.sharpen(50)
    sizes = -_logarithms(definite.y.diagonal())
    too_large = sizes > fmt.int_bits + 2

    def approximate(accuracy: int) -> Dyadic:
        relative = max(accuracy + math.ceil(sizes.max(where=~too_large, initial=-accuracy)), 0) + SLACK
        definite.sharpen(relative)
        with gmpy2.context(precision=relative + SLACK):
            phases = _phases(a.times(definite.y, max(relative, 64)), relative)
            scaled = phases / _products(definite.y.diagonal()) * gmpy2.exp2(accuracy + 2)
        scaled[too_large] = gmpy2.mpc(gmpy2.exp2(fmt.int_bits + accuracy + 2))
        parts: list[Any] = [[int(x.real) for x in scaled], [int(x.imag) for x in scaled]][: len(a.parts)]
        return Dyadic.from_integers(
            a.device, [np.array(part, object)[:, None, None] for part in parts], -accuracy - 2
        )

    return [part.ravel() for part in nearest(approximate, fmt.frac_bits).integers()]


def determinants(a: Dyadic, fmt: Format) -> Dyadic:
    """Rounded. If one part is out of the format's range, so is the other."""
    result = np.zeros((len(a.parts), a.shape[0]), object)
    left = np.arange(a.shape[0])
    while len(left):
        report("factoring")
        matrices = a if len(left) == a.shape[0] else a.take(left)
        definite = Definite(matrices.H.times(matrices), fmt.bits)
        for congruent in definite.rounds():
            # By Hadamard's inequality, which is all that can show that a singular matrix gives 0.
            y_sizes = _logarithms(definite.y.diagonal())
            bounds = _logarithms(congruent.diagonal(), 32 - FIRST_ACCURACY) / 2 - y_sizes
            if (vanishing := bounds < -fmt.frac_bits - 3).any():
                left = left[~vanishing]
                break
        else:
            result[:, left] = _rounded(matrices, definite, fmt)
            break
    top = 1 << fmt.bits - 1
    result[:, ((result < -top) | (result >= top)).any(axis=0)] = top
    return Dyadic.from_integers(a.device, list(result[..., None, None]), -fmt.frac_bits)
