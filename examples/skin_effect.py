"""Finds the energies of a chain with uneven hops, which shows the non-Hermitian skin effect.

Its states pile up at one end, so the eigenvectors are nearly parallel, and float64 puts many energies on a
loop far from the true ones. Run it as `python examples/skin_effect.py`, with matplotlib installed.
"""

from typing import Any

import numpy as np

import bigfix as bf

ONE = bf.array(1, digits=16)  # with np.float64(1), this is a plain NumPy program
TENTHS = {-1: 30, 2: 10, 3: 7}  # the strength of a hop by so many sites


def spectrum(one: Any, sites: int) -> Any:
    hamiltonian = sum(np.eye(sites, k=offset) * tenths for offset, tenths in TENTHS.items()) * one / 10
    return np.linalg.eigvals(hamiltonian)


def main() -> None:
    import matplotlib.pyplot as plt

    rough, exact = spectrum(np.float64(1), 200), spectrum(ONE, 200).to_numpy()
    _, axes = plt.subplots(figsize=(5, 4.2), layout="constrained")
    axes.plot(rough.real, rough.imag, "x", color="tab:orange", markersize=4, label="float64")
    axes.plot(exact.real, exact.imag, ".", color="tab:blue", markersize=4, label="bigfix")
    axes.set(aspect="equal", xlabel="Real part", ylabel="Imaginary part", title="Energies of 200 sites")
    axes.legend()
    plt.savefig("skin_effect.png", dpi=110)
    print("The plot is in skin_effect.png.")


if __name__ == "__main__":
    main()
