"""Follows an ensemble of Lorenz trajectories that start 10**-20 apart, until chaos has parted them.

Each step sums a Taylor series, and all steps of a call run in one loop on the device. Run it as
`python examples/lorenz.py`.
"""

import bigfix as bf

DIGITS = 45
ORDER, STEPS_A_UNIT = 24, 256  # a step is then off by about 10**-40

Point = tuple[bf.Array, bf.Array, bf.Array]


def taylor_step(index: object, point: Point) -> Point:
    """Takes one step of x' = 10 (y - x), y' = 28 x - y - x z, z' = x y - 8 z / 3.

    The lists x, y and z hold the terms of each coordinate's Taylor series.
    """
    x, y, z = ([part] for part in point)
    beta = bf.array("8/3", digits=DIGITS)
    for k in range(ORDER):
        xy, xz = (sum(x[j] * other[k - j] for j in range(k + 1)) for other in (y, z))
        # Integrating term k over the step gives term k + 1.
        factor = bf.array(f"1/{STEPS_A_UNIT * (k + 1)}", digits=DIGITS)
        x.append(10 * (y[k] - x[k]) * factor)
        y.append((28 * x[k] - y[k] - xz) * factor)
        z.append((xy - beta * z[k]) * factor)
    return sum(x[1:], x[0]), sum(y[1:], y[0]), sum(z[1:], z[0])


@bf.fuse
def advance(point: Point, time: int) -> Point:
    later: Point = bf.fori_loop(0, time * STEPS_A_UNIT, taylor_step, point)
    return later


def ensemble(count: int) -> Point:
    """Returns `count` points on a circle of radius 10**-20 around (1, 1, 20)."""
    angles = bf.linspace(0, 2 * bf.constant("pi", digits=DIGITS), count, endpoint=False)
    return 1 + bf.cos(angles) * "1e-20", 1 + bf.sin(angles) * "1e-20", bf.full(count, 20, digits=DIGITS)


def main() -> None:
    point = ensemble(64)
    for time in range(10, 70, 10):
        point = advance(point, 10)
        x = point[0]
        print(f"t = {time}: the first x is {x[0]:+.15f}, and all lie within {x.max() - x.min():.1e}")


if __name__ == "__main__":
    main()
