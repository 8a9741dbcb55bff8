"""Draws each layout from the device's own memory: `python benchmarks/lab/pictures.py OUT.png`."""

import sys

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

import bigfix as bf
from bigfix._runtime._layout import LAYOUTS

NUMBERS, WORDS, LINE = 64, 6, 32
COLOURS = colormaps["Set3"].colors[:WORDS]


def memory(layout):
    """Returns a layout's buffer. Word w of number n holds 256 * (w + 1) + n, and padding holds 0."""
    words = (256 * np.arange(1, WORDS + 1) + np.arange(NUMBERS)[:, None]).astype(np.uint32)
    with bf.options(layout=layout):
        array = bf.zeros(NUMBERS, bits=32 * WORDS)
        storage = array._storage
        found = np.zeros(storage.form.marks_offset // 4, np.uint32)
        storage.runtime.write(storage.buffer, found)
        array[:] = bf.from_words(words)
    storage.runtime.read(found, storage.buffer)
    return found.reshape(-1, LINE)


def draw(path):
    figure = Figure((11, 8), layout="constrained")
    *panels, key = figure.subplots(3, 2).flat
    for axes, layout in zip(panels, LAYOUTS, strict=True):
        cells = memory(layout)
        axes.imshow(np.array([(1, 1, 1), *COLOURS])[cells // 256])
        for (row, column), cell in np.ndenumerate(cells):
            bold = {"weight": "bold"} if cell % 256 == 0 else {"color": "#555"}
            axes.text(column, row, cell % 256 if cell else "", ha="center", va="center", size=6, **bold)
        axes.set(title=layout, xticks=[], yticks=[])
    key.axis("off")
    about = f"{NUMBERS} numbers of {WORDS} words.\nA row is 128 bytes of memory.\n"
    about += "Each cell shows its number's index."
    handles = [Patch(color=colour, label=f"word {w}") for w, colour in enumerate(COLOURS)]
    key.legend(handles=handles, title=about, loc="center", ncols=3, frameon=False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    draw(sys.argv[1])
