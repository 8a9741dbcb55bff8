"""Solves a semidefinite programme to 140 digits, by a primal-dual interior-point method on floats.

Near the optimum, the eigenvalues of its matrices spread over all of those digits, which no fixed range holds.
The programme is Lovász's theta number of the 5-cycle, which is sqrt(5). Run it as
`python examples/semidefinite.py`.
"""

import numpy as np

import bigfix as bf


def longest_step(x: bf.Array, direction: bf.Array, share: bf.Array) -> bf.Array:
    """Returns a step of at most 1 that goes this share of the way to where x becomes singular."""
    inverse = bf.linalg.inv(bf.linalg.cholesky(x))
    least = bf.linalg.eigvalsh((inverse @ direction @ inverse.T).astype(bits=x.bits // 3))[0]
    return share / bf.maximum(-least, share)


def maximise(c: np.ndarray, a: np.ndarray, b: np.ndarray, digits: int, gap: str) -> bf.Array:
    """Returns the largest trace(c @ x) of a positive semidefinite x with trace(a[k] @ x) == b[k] for all k.

    It follows the central path by Mehrotra's predictor and corrector, in the direction of Helmberg and
    others.
    """
    n, rows = len(c), a.reshape(len(a), -1)
    x = z = bf.eye(n, digits=digits, floating=True) * 10
    y = bf.zeros(len(a), digits=digits, floating=True)

    def direction(x: bf.Array, y: bf.Array, z: bf.Array, target: bf.Array) -> tuple[bf.Array, ...]:
        """Takes Newton's step towards feasibility and x @ z == target."""
        inverse, residual = bf.linalg.inv(z), (y @ rows).reshape(n, n) - z - c
        schur = (x @ a @ inverse).reshape(len(a), -1) @ rows.T
        dy = bf.linalg.solve(schur, rows @ ((target - x @ residual) @ inverse).ravel() - b)
        dz = (dy @ rows).reshape(n, n) + residual
        dx = (target - x @ dz) @ inverse - x
        return (dx + dx.T) / 2, dy, dz

    while (mu := (x * z).sum() / n) > gap:
        share = 1 - bf.minimum(mu**0.25, 0.1)
        dx, _, dz = direction(x, y, z, 0 * x)
        predicted = ((x + longest_step(x, dx, share) * dx) * (z + longest_step(z, dz, share) * dz)).sum() / n
        dx, dy, dz = direction(x, y, z, predicted**2 / mu * np.eye(n) - dx @ dz)
        primal, dual = longest_step(x, dx, share), longest_step(z, dz, share)
        x, y, z = x + primal * dx, y + dual * dy, z + dual * dz
    best: bf.Array = (c * x).sum()
    return best


def theta_of_a_cycle(n: int, digits: int, gap: str) -> bf.Array:
    """Maximises the sum of the entries of x, whose trace is 1 and which is 0 on the edges."""
    a = np.zeros((n + 1, n, n), int)
    a[n] = np.eye(n)
    for k in range(n):
        a[k, k, k - 1] = a[k, k - 1, k] = 1
    return maximise(np.ones((n, n), int), a, np.arange(n + 1) // n, digits, gap)


def main() -> None:
    print(f"{theta_of_a_cycle(5, digits=150, gap='1e-143'):.140f}")


if __name__ == "__main__":
    main()
