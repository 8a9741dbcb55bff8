"""Textbook routines that update in place, written for NumPy, give NumPy's answers."""

import numpy as np
import pytest

import bigfix as bf

pytestmark = pytest.mark.on_host


def gauss_jordan(a):
    for k, row in enumerate(a):
        pivot = k + np.argmax(abs(a[k:, k]))
        a[[k, pivot]] = a[[pivot, k]]
        row /= row[k]
        for other in (*a[:k], *a[k + 1 :]):
            other -= other[k] * row


def lu(a):
    for k in range(len(a) - 1):
        column, rest = a[k + 1 :, k], a[k + 1 :, k + 1 :]
        column /= a[k][k]
        rest -= np.outer(column, a[k, k + 1 :])


def gram_schmidt(a):
    for k, row in enumerate(a):
        for earlier in a[:k]:
            row -= (earlier @ row) * earlier
        row /= np.linalg.norm(row)


def givens(a):
    for k in range(1, len(a)):
        c, s = a[[0, k], 0] / np.hypot(a[0, 0], a[k, 0])
        a[0], a[k] = c * a[0] + s * a[k], c * a[k] - s * a[0]


def gauss_seidel(a):
    inner = a[1:-1, 1:-1]
    for i, j in np.ndindex(inner.shape):
        inner[i][j] = (a[i, j + 1] + a[i + 2, j + 1] + a[i + 1, j] + a[i + 1, j + 2]) / 4


def hadamard_transform(a):
    flat, half = a[:, :4].T[0], 1
    while half < len(flat):
        even, odd = np.moveaxis(flat.reshape(-1, 2, half), 1, 0)
        even += odd
        odd *= -2
        odd += even
        half *= 2


def divided_differences(a):
    for k in range(1, a.shape[1]):
        a[:, k:] -= a[:, k - 1 : -1]
        a[:, k:] /= k


def newton(a):
    x, old = a[0, 0], 0
    while abs(x - old) > 1e-13:
        old = x
        x -= (x * x - 2) / (2 * x)
    np.fill_diagonal(a, x)


def quicksort(a):
    if (v := a.reshape(-1)).size > 1:
        low = 0
        for k in range(len(v)):
            if v[k] <= v[-1]:
                v[low], v[k], low = v[k], v[low], low + 1
        quicksort(v[: low - 1])
        quicksort(v[low:])


ROUTINES = gauss_jordan, lu, gram_schmidt, givens, gauss_seidel, hadamard_transform, divided_differences


@pytest.mark.parametrize("routine", [*ROUTINES, newton, quicksort])
def test_routine(routine):
    expected = np.random.default_rng(1).uniform(-1, 1, (4, 5))
    a, before = bf.array(expected, bits=96), expected.copy()
    routine(expected)
    routine(a)
    assert not np.allclose(expected, before)
    np.testing.assert_allclose(a.to_numpy(), expected, atol=1e-12)
