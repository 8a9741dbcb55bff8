"""Solves the viscous Burgers equation to 100 digits, by a Fourier method in space and Taylor series in time.

Its calls are on 128 to 10,000 complex elements, where the host and a CPU's kernels are about level. With the
argument `mpmath`, the same code runs on NumPy arrays of mpmath's numbers.
"""

import sys

import mpmath
import numpy as np

POINTS, ORDER, STEPS, STEPS_IN_ONE = 256, 40, 3, 8192
mpmath.mp.dps = 110


def exact(time):
    """The solution by the Cole-Hopf transform, from the solution 4 + exp(-t) cos x of the heat equation."""
    decay, turns = mpmath.exp(-time), [mpmath.mpf(2 * k) / POINTS for k in range(POINTS)]
    return [mpmath.mpc(2 * decay * mpmath.sinpi(x) / (4 + decay * mpmath.cospi(x))) for x in turns]


def array(values):
    if "mpmath" in sys.argv:
        return np.array(values, object)
    import bigfix as bf

    return bf.complex_array(values, digits=110)


def transform(values, roots):
    """Stockham's FFT: each level doubles the rows, and halves their length."""
    rows = values[None]
    while (half := rows.shape[1] // 2) > 0:
        even, odd = rows[:, :half], rows[:, half:] * roots[::half, None]
        rows = np.concatenate([even + odd, even - odd])
    return rows[:, 0]


forward = array([mpmath.expjpi(mpmath.mpf(-2 * k) / POINTS) for k in range(POINTS // 2)])
backward = np.conjugate(forward)
waves = np.r_[: POINTS // 2, 0, 1 - POINTS // 2 : 0]
series = array([exact(0)] * (ORDER + 1))
for _ in range(STEPS):
    for n in range(ORDER):
        square = (series[: n + 1] * series[n::-1]).sum(axis=0)
        slope = transform(series[n], forward) * -(waves**2) + transform(square, forward) * (-0.5j * waves)
        series[n + 1] = transform(slope, backward) / (POINTS * STEPS_IN_ONE * (n + 1))
    series[0] = series.sum(axis=0)
errors = series[0] - array(exact(mpmath.mpf(STEPS) / STEPS_IN_ONE))
assert abs(errors).max() < 1e-100
