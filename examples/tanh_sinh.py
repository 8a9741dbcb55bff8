"""Integrates to 300 digits by the tanh-sinh rule, which does not mind a singularity at either end.

Run it as `python examples/tanh_sinh.py`.
"""

import math
from collections.abc import Callable

import bigfix as bf


def integrate(function: Callable[[bf.Array], bf.Array], digits: int) -> bf.Array:
    """Integrates over (0, 1) a function that is smooth inside, and at most logarithmic at the ends."""
    pi = bf.constant("pi", digits=digits + 20)

    @bf.fuse
    def term(t: bf.Array) -> bf.Array:
        x = (1 + bf.tanh(pi * bf.sinh(t) / 2)) / 2
        slope: bf.Array = pi * bf.cosh(t) * x * (1 - x)  # dx / dt
        weighted: bf.Array = slope * function(x)
        return weighted

    # Beyond this t, a point lies closer to an end than the digits can tell.
    reach = math.asinh((digits + 10) * math.log(10) / math.pi)
    step = 2.0 ** -math.ceil(math.log2(2 * digits))  # halving it doubles the digits
    last = int(reach / step)
    total: bf.Array = term(bf.arange(-last, last + 1, bits=pi.bits) * step).sum() * step
    return total


def main() -> None:
    integral = integrate(lambda x: bf.log(x) * bf.log(1 - x), digits=300)
    print(f"The integral of log(x) log(1 - x) over (0, 1):\n{integral:.300f}")
    exact = 2 - bf.constant("pi", bits=integral.bits) ** 2 / 6
    print(f"It differs from 2 - pi**2 / 6 by {abs(integral - exact):.1e}.")


if __name__ == "__main__":
    main()
