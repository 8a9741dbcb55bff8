"""Times the places where a work-item can keep its numbers, and the conversion to and from rows of words."""

from functools import partial
from itertools import count

import pyopencl as cl
import pytest
from jobs import Run

import bigfix as bf
from bigfix._backend._engines import RESIDENT_MAX_BITS, Unfit
from bigfix._memory import _move, _move_kernels
from bigfix._memory._side import Side
from bigfix._runtime._layout import TRANSPOSED

PLACEMENTS = {
    "global": ("blocked", {"in_place": True}),
    "copied to scratch": ("blocked", {"in_place": False}),
    "copied to local": ("blocked", {"in_place": False, "temporaries": "slot"}),
    "private": ("blocked", {"in_place": False, "temporaries": "registers"}),
    "registers, unrolled": ("resident", {}),
}


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_where_operands_live(bench, bits, placement):
    sweep, (engine, fields) = bench.sweep, PLACEMENTS[placement]
    group = 32 if sweep.hardware.gpu else 1  # small, so that local memory lasts
    run = Run(sweep, "multiply", bits, TRANSPOSED, engine, group=group, **fields)

    def details(rate):
        kernel, info = bench.observe(run)[0], cl.kernel_work_group_info
        sizes = {"local bytes": info.LOCAL_MEM_SIZE, "private bytes": info.PRIVATE_MEM_SIZE}
        found = {
            name: kernel.get_work_group_info(query, sweep.device.opencl) for name, query in sizes.items()
        }
        if placement == "copied to local":
            fitting = sweep.hardware.local_memory * 8 // (3 * group * sweep.hardware.lanes) // 96 * 96
            found["fits up to bits"] = first_refused(sweep, fitting + 96, engine, group=group, **fields) - 96
        elif engine == "resident":
            found["fits up to bits"] = first_refused(sweep, RESIDENT_MAX_BITS + 96, engine) - 96
        return found

    run.time(bench, ("Where operands live", f"{bits} bits", placement), details)


def first_refused(sweep, start, engine, **fields):
    for bits in count(start, 96):
        try:
            Run(sweep, "multiply", bits, TRANSPOSED, engine, size=64, **fields)()
        except Unfit:
            return bits


@pytest.mark.parametrize(
    ("arrangement", "layout"), [("per item", "rows"), ("interleaved", "transposed"), ("group-tiled", "tiled")]
)
def test_scratch(bench, arrangement, layout):
    sweep = bench.sweep
    run = Run(sweep, "Mandelbrot step", sweep.bits, TRANSPOSED, scratch_layout=layout)
    half = Run(sweep, "Mandelbrot step", sweep.bits, TRANSPOSED, size=run.size // 2, scratch_layout=layout)
    sizes = {"scratch bytes": bench.observe(run)[1], "with half the batch": bench.observe(half)[1]}
    run.time(bench, ("Scratch", f"Mandelbrot step, {sweep.bits} bits", arrangement), lambda rate: sizes)


@pytest.mark.parametrize("direction", ["in", "out"])
@pytest.mark.parametrize("way", ["direct", "through a tile", "through a padded tile"])
def test_row_data(bench, direction, way):
    """Times the kernels that change a layout. Unpadded, a column of the tile lies in two of 32 banks."""
    sweep, runtime, words = bench.sweep, bench.runtime, 96
    size, inward = sweep.size(32 * words), direction == "in"
    with bf.options(layout="rows" if inward else "transposed"):
        source = bf.random(size, bits=32 * words, seed=1)
    with bf.options(layout="transposed" if inward else "rows"):
        target = bf.random(size, bits=32 * words, seed=2)
    sides = tuple(Side.of(array._storage.form) for array in (source, target))
    axes = _move_kernels.merged_axes(_move.run_of(size), _move.run_of(size))
    kernel = _move_kernels.direct if way == "direct" else partial(_move_kernels.turn, pad="padded" in way)
    planned = _move_kernels.plan(runtime, sides[1], _move.run_of(size), sides[0], _move.run_of(size))
    move = _move_kernels.Move(*kernel(runtime, *sides, axes), *planned[3:])

    def work():
        move(target._storage.buffer, source._storage.buffer)

    def check(_):
        assert target[::997].to_raw() == source[::997].to_raw()

    bench.time(("Row data", direction, way), work, check, 8 * words * size / 1e9, "GB/s")
