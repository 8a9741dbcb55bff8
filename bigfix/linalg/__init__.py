"""Linear algebra as in `numpy.linalg`, correctly rounded however ill-conditioned the matrix is.

Each function takes real or complex matrices, or stacks of them, and counts host operands exactly.
"""

from numpy.linalg import LinAlgError

from ._factors import cholesky, qr, svd, svdvals
from ._measures import cond, det, matrix_rank, norm, slogdet
from ._results import EighResult, EigResult, QRResult, SlogdetResult, SVDResult
from ._solving import inv, lstsq, matrix_power, pinv, solve
from ._spectra import eig, eigh, eigvals, eigvalsh

__all__ = [
    "EigResult",
    "EighResult",
    "LinAlgError",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "cholesky",
    "cond",
    "det",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matrix_power",
    "matrix_rank",
    "norm",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
]
