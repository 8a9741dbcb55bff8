"""Recovers the decay rates in a sum of exponentials from its samples, by Prony's method.

Each term costs digits, so float64 cannot even count the terms. Run it as
`python examples/prony.py`.
"""

from typing import Any

import numpy as np

import bigfix as bf

ONE = bf.array(1, digits=100, floating=True)  # with np.float64(1), this is a plain NumPy program
TERMS, SAMPLES = 12, 41


def samples(one: Any) -> Any:
    """Returns the sum of exp(-sqrt(k) t) / k over the terms, at t = 0, 1/4, 1/2 and so on."""
    k = np.arange(1, TERMS + 1) * one
    return np.exp(-np.outer(np.arange(SAMPLES), np.sqrt(k)) / 4) @ (1 / k)


def decompose(signal: Any) -> tuple[Any, Any]:
    """Returns the rates in ascending order, and their amplitudes."""
    windows = np.lib.stride_tricks.sliding_window_view
    sizes = np.linalg.svdvals(windows(signal, SAMPLES // 2))
    count = int(np.count_nonzero(sizes > 1000 * np.spacing(sizes[0])))
    # The samples obey a linear recurrence, whose characteristic roots are the decays in one step.
    recurrence = np.linalg.svd(windows(signal, count + 1))[2][-1]
    decays = np.sort(np.roots(recurrence[::-1]).real)[::-1]
    amplitudes = np.linalg.lstsq(np.vander(decays, SAMPLES, increasing=True).T, signal)[0]
    return -4 * np.log(decays), amplitudes


def main() -> None:
    for name, one in ("float64", np.float64(1)), ("bigfix", ONE):
        rates = decompose(samples(one))[0]
        print(f"{name} finds {len(rates)} rates, whose squares are", *(f"{rate**2:.6f}" for rate in rates))


if __name__ == "__main__":
    main()
