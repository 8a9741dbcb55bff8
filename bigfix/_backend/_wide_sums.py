"""A plain `a + b` or `a - b` of wide numbers, by kernels that read the arrays along their rows."""

from collections.abc import Callable, Sequence
from typing import Any

from bigfix._ir._program import Program
from bigfix._memory._storage import Form, Storage
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import round_up
from bigfix._numbers._types import Kind
from bigfix._runtime._kernels import kernels
from bigfix._runtime._layout import ALIGNMENT, TRANSPOSED

from ._cutoffs import rough_size

CPU_WORDS = 30  # a CPU can follow the streams of narrower numbers
GPU_WORDS = 256  # narrower numbers leave most of a work-group idle
MANY = 512  # so many numbers for each compute unit keep a GPU's memory busy with one work-item each
LONGEST_RUN = 1024

Adder = Callable[[Any, Any, Any], None]  # takes the buffers of both operands and of the result


def _by_rows(form: Form, words: int, **macros: Any) -> Adder | None:
    if words < CPU_WORDS or form.size < ALIGNMENT:
        return None
    kernel = kernels(form.runtime, "add_rows.cl", RUN=LONGEST_RUN, **macros)["add_rows"]
    run = min(LONGEST_RUN, round_up(-(-form.size // form.runtime.hardware.units), 16))
    items = -(-form.size // run)
    return lambda *buffers: kernel(
        items, *buffers, words, form.pitch, run, group=1, item_cost=4 * words * run
    )


def _by_tiles(form: Form, words: int, **macros: Any) -> Adder | None:
    hardware = form.runtime.hardware
    if words < GPU_WORDS or form.size >= MANY * hardware.units:
        return None
    group = rough_size(min(512, hardware.largest_group))
    kernel = kernels(form.runtime, "add_tiles.cl", GROUP=group, RUN=8, **macros)["add_tiles"]
    side = min(32, group, rough_size(2 * form.size // hardware.units) or 1)
    items, cost = -(-form.size // side) * group, 4 * words * side // group
    return lambda *buffers: kernel(items, *buffers, words, form.pitch, side, group=group, item_cost=cost)


def plan(
    program: Program, inputs: Sequence[Form], outputs: Sequence[Form]
) -> Callable[[Sequence[Storage], Sequence[bytes], Sequence[Storage]], None] | None:
    """None for any other work, and where an engine is as fast."""
    if [op.name for op in program.ops] != ["input", "input", "add", "output"]:
        return None
    *reads, add, _ = program.ops
    indices, words = {op.results[0]: op.named["index"] for op in reads}, add.results[0].words
    (a, b), form = (indices[operand] for operand in add.operands), outputs[0]
    if (
        add.named["a_shift"]
        or add.named["b_shift"]
        or any((value.kind, value.words) != (Kind.NUMBER, words) for value in add.values)
        or any((each.size, each.layout) != (form.size, TRANSPOSED) for each in (inputs[a], inputs[b], form))
    ):
        return None
    method = _by_tiles if form.runtime.hardware.gpu else _by_rows
    adder = method(form, words, SUBTRACT=add.named["subtract"], OVERFLOW=f"{Mark.OVERFLOW:d}u")
    if not adder:
        return None
    return lambda inputs, scalars, outputs: adder(inputs[a].buffer, inputs[b].buffer, outputs[0].buffer)
