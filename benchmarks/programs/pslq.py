"""Finds the minimal polynomial of 3^(1/4) - 2^(1/4) at 200 digits, by Bailey and Broadhurst's multipair PSLQ.

Nearly all its calls are on a few elements. With the argument `mpmath`, it calls `mpmath.pslq` instead.
"""

import sys

TERMS, DIGITS = 17, 200
POLYNOMIAL = [1, 0, 0, 0, -3860, 0, 0, 0, -666, 0, 0, 0, -20, 0, 0, 0, 1]


def disjoint_pairs(ranking):
    """Returns the first rows of the best pairs of neighbouring rows, no two of which share a row."""
    firsts = []
    for row in ranking:
        if len(firsts) < 0.4 * TERMS and all(abs(row - other) > 1 for other in firsts):
            firsts.append(row)
    return firsts


def in_bigfix():
    import numpy as np

    import bigfix as bf

    sizes = {"digits": DIGITS, "int_bits": 96}
    three, two, four_thirds = bf.array([3, 2, "4/3"], **sizes)
    powers, columns = (three**0.25 - two**0.25) ** np.arange(TERMS), np.arange(TERMS - 1)
    tails = bf.sqrt(bf.square(powers)[::-1].cumsum()[::-1])
    y, tails = powers / tails[0], tails / tails[0]
    lower = np.tril(np.outer(y, -y[:-1]) / (tails[1:] * tails[:-1]), -1)
    lower[columns, columns] = tails[1:] / tails[:-1]
    relations, weights = bf.eye(TERMS, **sizes), bf.sqrt(four_thirds) ** (columns + 1)
    while abs(y).min() > 1e-170:
        firsts = np.array(disjoint_pairs(np.argsort(-weights * abs(lower.diagonal())).tolist()))
        for array in y, lower, relations:
            array[np.r_[firsts, firsts + 1]] = array[np.r_[firsts + 1, firsts]]
        if (j := firsts[firsts < TERMS - 2]).size:  # Givens rotations make it lower triangular again
            length = np.hypot(lower[j, j], lower[j, j + 1])
            cos, sin, left, right = (
                lower[j, j] / length,
                lower[j, j + 1] / length,
                lower[:, j],
                lower[:, j + 1],
            )
            lower[:, j], lower[:, j + 1] = cos * left + sin * right, cos * right - sin * left
        for j in columns[::-1].tolist():
            multiples = np.rint(lower[j + 1 :, j] / lower[j, j])
            lower[j + 1 :, : j + 1] -= np.outer(multiples, lower[j, : j + 1])
            y[j] += multiples @ y[j + 1 :]
            relations[j] += multiples @ relations[j + 1 :]
    return relations[abs(y).argmin()].to_ints()


def in_mpmath():
    import mpmath

    mpmath.mp.dps = DIGITS
    x = mpmath.root(3, 4) - mpmath.root(2, 4)
    return mpmath.pslq([x**k for k in range(TERMS)], maxcoeff=10**6, maxsteps=10**5)


relation = in_mpmath() if "mpmath" in sys.argv else in_bigfix()
assert [relation[0] * term for term in relation] == POLYNOMIAL, relation
