"""Times the blocked engine's shapes of block, and the direction in which it reads its second operand."""

import pytest
from jobs import Run

from bigfix._memory._side import Side
from bigfix._runtime import _source
from bigfix._runtime._layout import LAYOUTS, TRANSPOSED

BITS = 3072


@pytest.mark.parametrize("block", [(8, 8), (16, 8), (16, 16)], ids=str)
def test_block(bench, block):
    columns, depth = block
    details = {"bytes a multiply-add": 2 * 3 * depth / (columns * depth)}  # `depth` limbs of each operand
    run = Run(bench.sweep, "multiply", BITS, TRANSPOSED, block=block)
    run.time(bench, ("The block", f"{BITS} bits", f"{columns}x{depth}"), lambda rate: details)


@pytest.mark.parametrize("layout", ["transposed", "rows"])
@pytest.mark.parametrize("direction", ["up and down", "both up"])
def test_direction(bench, monkeypatch, layout, direction):
    """With its words stored in reverse, the operand that is read downward is read at rising addresses."""
    mirrored = (
        f"#define AT_mirrored_{layout}(w, n, words, pitch) AT_{layout}((words) - 1 - (w), n, words, pitch)\n"
    )
    read = _source.read.__wrapped__  # past the cache, which has files with layouts.cl pasted in
    monkeypatch.setattr(
        _source, "read", lambda path, *rest: read(path, *rest) + mirrored * (path == "layouts.cl")
    )
    words = Side._words  # by which the check of new kernels reads arrays
    monkeypatch.setattr(
        Side,
        "_words",
        lambda side, *rest: words(side, *rest)[:, :: -1 if "mirrored" in side.layout.name else 1],
    )
    run = Run(bench.sweep, "multiply", BITS, LAYOUTS[layout], in_place=True)
    if direction == "both up":
        run.arrays[1] = run.operand(1, LAYOUTS[layout]._replace(name=f"mirrored_{layout}"))
    run.time(bench, ("Direction", layout, direction))
