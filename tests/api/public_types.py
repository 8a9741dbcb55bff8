"""What an editor says of the public API. `mypy` checks this file; nothing runs it."""

from fractions import Fraction
from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import bigfix as bf
from bigfix import Array, Complex


def functions(a: Array, z: Complex, either: Array | Complex) -> None:
    assert_type(bf.exp(a), Array)
    assert_type(bf.exp(z), Complex)
    assert_type(bf.exp(either), Array | Complex)
    assert_type(bf.multiply(a, [1, "0.5", Fraction(1, 3)]), Array)
    assert_type(bf.multiply(1j, a), Complex)
    assert_type(bf.where(a > 0, a, z), Complex)
    assert_type(bf.absolute(z), Array)
    assert_type(bf.divmod(a, 2), tuple[Array, Array])
    assert_type(bf.powmod(a, 5, 7), Array)
    assert_type(bf.sum(z, axis=0), Complex)
    assert_type(bf.concatenate([a, a]), Array)
    assert_type(bf.stack([a, z]), Complex)
    assert_type(bf.linalg.solve(a, z), Complex)
    assert_type(bf.linalg.eigh(z).eigenvalues, Array)
    assert_type(bf.linalg.eigh(z).eigenvectors, Complex)
    assert_type(bf.fuse(lambda: a)(), Array)
    assert_type(bf.stream(lambda: a, a.to_words()), NDArray[Any])
    assert_type(bf.explain(bf.exp, a), str)


def operators(a: Array, z: Complex, reals: NDArray[np.float64], complexes: NDArray[np.complex128]) -> None:
    assert_type(a * a + 1, Array)
    assert_type(0.5 / a**2, Array)
    assert_type(a * reals, Array)
    assert_type(a * complexes, Complex)
    assert_type(a - z, Complex)
    assert_type(1j * a, Complex)
    assert_type(-z * 2, Complex)
    assert_type(a @ z, Complex)
    assert_type(abs(z), Array)
    assert_type((z == 0) | (a < 1), Array)


def members(a: Array, z: Complex) -> None:
    assert_type(a[0].T.astype(bits=192), Array)
    assert_type(z.conj().sum(), Complex)
    assert_type(z.real, Array)
    assert_type(a.argmax(), Array)
    assert_type(round(a), int)


def mistakes(a: Array, z: Complex) -> None:
    """mypy reports an ignore that is not needed, so each of these has to be an error."""
    bf.tan(z)  # type: ignore[arg-type]
    bf.sum([1, 2])  # type: ignore[type-var]
    a + None  # type: ignore[operator]
