"""The named tuples that bigfix.linalg returns, and the types of its other results."""

from typing import Generic, NamedTuple, TypeVar

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._shaped import Shaped

Vectors = TypeVar("Vectors", bound=Array | Complex, covariant=True)


class EighResult(NamedTuple, Generic[Vectors]):
    """The result of `eigh`, which unpacks as a pair.

    `eigenvalues` has the real eigenvalues in ascending order, and the columns of `eigenvectors` are their
    unit eigenvectors.

    Examples
    --------
    >>> bf.linalg.eigh(bf.array([[2]], bits=96)).eigenvalues
    Array([2.0], bits=96, int_bits=24)
    """

    eigenvalues: Array
    eigenvectors: Vectors


class EigResult(NamedTuple):
    """The result of `eig`, which unpacks as a pair: `eigenvalues`, and `eigenvectors` as columns.

    Examples
    --------
    >>> bf.linalg.eig(bf.array([[2]], bits=96)).eigenvectors
    Array([[1.0]], bits=96, int_bits=24)
    """

    eigenvalues: Array | Complex
    eigenvectors: Array | Complex


class QRResult(NamedTuple):
    """The result of `qr`, which unpacks as a tuple: `Q` and `R`.

    Examples
    --------
    >>> bf.linalg.qr(bf.array([[-2]], bits=96)).R
    Array([[2.0]], bits=96, int_bits=24)
    """

    Q: Array | Complex
    R: Array | Complex


class SVDResult(NamedTuple):
    """The result of `svd`, which unpacks as a tuple: `U`, the singular values `S`, and `Vh`.

    Examples
    --------
    >>> bf.linalg.svd(bf.array([[-2]], bits=96)).S
    Array([2.0], bits=96, int_bits=24)
    """

    U: Array | Complex
    S: Array
    Vh: Array | Complex


class SlogdetResult(NamedTuple):
    """The result of `slogdet`, which unpacks as a tuple: `sign` and `logabsdet`.

    Examples
    --------
    >>> bf.linalg.slogdet(bf.array([[-2]], bits=96)).sign
    Array(-1.0, bits=96, int_bits=24)
    """

    sign: Array | Complex
    logabsdet: Array


def real(result: Shaped) -> Array:
    """Returns a result that is real even for a complex matrix, with the type that says so."""
    assert isinstance(result, Array)
    return result


def real_or_complex(result: Shaped) -> Array | Complex:
    return result._operand
