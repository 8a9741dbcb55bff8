"""From escape counts to colours."""

import numpy as np
from numpy.typing import NDArray

from ._direct import Counts

# One turn of the palette; it wraps around.
STOPS = np.array([(8, 20, 70), (30, 110, 190), (235, 245, 245), (250, 170, 30), (130, 35, 30), (8, 20, 70)])
TURNS = 2.0


def colour(counts: Counts) -> NDArray[np.uint8]:
    """RGB, with the set in black. The scale follows the spread of the counts, which grow with depth."""
    image = np.zeros((*counts.iterations.shape, 3), np.uint8)
    escaped = counts.iterations >= 0
    if escaped.any():
        whole = counts.iterations[escaped]
        steps = whole - whole.min() + counts.smooth[escaped]
        middle, high = np.percentile(steps, [50, 99]) + 1
        phase = TURNS * np.log1p(steps / middle) / np.log1p(max(high / middle, 4)) % 1 * (len(STOPS) - 1)
        image[escaped] = np.stack([np.interp(phase, range(len(STOPS)), channel) for channel in STOPS.T], -1)
    return image
