"""The palettes: colours at equal steps around a circle."""

import numpy as np
from numpy.typing import NDArray

PALETTES = {
    "ocean": "0b1f52 1d5fae 62b8e0 eef6f2 f9c846 e0701c 6e2140",
    "ember": "1c0b24 641a52 c22f3c f5821f ffe08a fff8e8 9a6a8c",
    "forest": "0c2a2e 1c6a58 6cb06a e6eaa8 d9a441 8a4a24 3a2c34",
    "orchid": "1a1446 5b3fb0 d874cf ffe3ee 7fe0dc 1f8aa8 143c6c",
    "silver": "303440 8a92a2 f6f8fc a8a49c",
}
STEPS = 1024


def stops_of(name: str) -> list[bytes]:
    """Red, green and blue."""
    return [bytes.fromhex(stop) for stop in PALETTES[name].split()]


def table(name: str) -> NDArray[np.float32]:
    """STEPS colours on a smooth curve through the stops, padded to four channels, in [0, 1]."""
    stops = np.array([[*stop, 0] for stop in stops_of(name)]) / 255
    whole, t = np.divmod(np.arange(STEPS)[:, None] * len(stops) / STEPS, 1)
    a, b, c, d = (stops[(whole[:, 0].astype(int) + shift) % len(stops)] for shift in (-1, 0, 1, 2))
    curve = b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))  # Catmull-Rom
    return np.asarray(np.clip(curve, 0, 1), np.float32)
