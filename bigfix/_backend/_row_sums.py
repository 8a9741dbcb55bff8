"""The kernel for a stage that is a plain `a + b` or `a - b` of wide numbers on a CPU.

An engine takes all words of a few numbers, which in the transposed layout is one memory stream for each
word, and more than a CPU can prefetch. cl/add_rows.cl takes one word of many numbers at a time.
"""

from collections.abc import Sequence

from bigfix._ir._program import Program
from bigfix._memory._storage import Form, Storage
from bigfix._memory._views import selection_of
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import round_up
from bigfix._numbers._types import Kind
from bigfix._runtime._kernels import kernels
from bigfix._runtime._layout import ALIGNMENT, TRANSPOSED

from ._unchecked import Prepared, Unchecked

FEWEST_WORDS = 18  # a CPU can prefetch the streams of narrower numbers
LONGEST_RUN = 4096


def _share(size: int, words: int, cores: int, aliased: bool) -> tuple[int, int]:
    """Returns how many numbers a work-item takes, and how many words of each."""
    runs = max(-(-size // LONGEST_RUN), cores if aliased else 1)
    parts = 1 if aliased else min(-(-4 * cores // runs), words // FEWEST_WORDS)
    return round_up(-(-size // runs), 16), -(-words // parts)


def prepared(
    program: Program, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool
) -> Prepared | None:
    """Returns None for any other program, and where an engine is as fast."""
    if [op.name for op in program.ops] != ["input", "input", "add", "output"]:
        return None
    *reads, add, _ = program.ops
    indices, words = {op.results[0]: op.named["index"] for op in reads}, add.results[0].words
    (a, b), form = (indices[operand] for operand in add.operands), outputs[0]
    forms = inputs[a], inputs[b], form
    if (
        form.runtime.hardware.gpu
        or words < FEWEST_WORDS
        or form.size < ALIGNMENT
        or not add.overflows
        or add.named["a_shift"]
        or add.named["b_shift"]
        or any((value.kind, value.words) != (Kind.NUMBER, words) for value in add.values)
        or any((each.size, each.layout) != (form.size, TRANSPOSED) for each in forms)
        or not all(selection_of(each).contiguous for each in forms)
    ):
        return None
    macros = {"RUN": LONGEST_RUN, "SUBTRACT": add.named["subtract"], "OVERFLOW": f"{Mark.OVERFLOW:d}u"}
    run, part_words = _share(form.size, words, form.runtime.hardware.units, aliased)
    items = -(-form.size // run) * -(-words // part_words)
    geometry = *(n for each in forms for n in (selection_of(each).first, each.pitch)), form.size, words

    def finished() -> Unchecked:
        kernel = kernels(form.runtime, "add_rows.cl", **macros)["add_rows"]

        def add_rows(inputs: Sequence[Storage], scalars: Sequence[int], outputs: Sequence[Storage]) -> None:
            buffers = inputs[a].buffer, inputs[b].buffer, outputs[0].buffer
            kernel(items, *buffers, *geometry, run, part_words, group=1, item_cost=4 * part_words * run)

        return Unchecked(add_rows, [kernel.verdict])

    return Prepared(f"add at {32 * words:,} bits, along the rows of the arrays", (), finished)
