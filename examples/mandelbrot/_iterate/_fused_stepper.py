"""Steps one long point with a fused loop of bigfix."""

from typing import Any

from gmpy2 import mpz

import bigfix as bf

WHOLE_BITS = 24


@bf.fuse
def _stepped(x: Any, y: Any, cx: Any, cy: Any, steps: Any) -> Any:
    def step(i: Any, z: tuple[Any, Any]) -> tuple[Any, Any]:
        x, y = z
        return (x + y) * (x - y) + cx, (x + x) * y + cy

    return bf.fori_loop(0, steps, step, (x, y))


def leap(z: list[Any], c: list[Any], fraction: int, steps: int) -> list[Any]:
    """The parts of z, so many steps later. All parts have that many bits of fraction."""
    start = (bf.from_raw(part, bits=fraction + WHOLE_BITS) for part in z + c)
    return [mpz(part.to_raw()) for part in _stepped(*start, steps)]
