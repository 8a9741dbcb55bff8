"""The room that an array takes in each limb layout. cl/layouts.cl has the addresses."""

from typing import NamedTuple

from bigfix._numbers._sizes import round_up

from ._hardware import Hardware

# Larger batches are padded to a multiple of this many numbers, 256 bytes of each word.
ALIGNMENT = 64
# On a GPU, tiles keep the many words of a number in one page. A still wider number is shared among
# work-items, which read it fastest in one piece. Without tensor cores that starts with the transforms.
# See docs/internals/layouts.md.
TILED_BITS, ROWS_BITS, ROWS_BITS_WITHOUT_TENSOR_CORES = 1000, 4000, 9000


class Layout(NamedTuple):
    name: str
    adjacent: bool  # the same word of neighbouring numbers lies side by side
    odd_pitch: bool = False
    odd_span: bool = False
    in_threes: bool = False  # three words are read at once

    def pitch(self, size: int) -> int:
        """How many numbers there is room for."""
        if size < ALIGNMENT:
            return size
        # Rows a power of two apart compete for the same cache sets and memory channels.
        return round_up(size, ALIGNMENT) | ALIGNMENT * self.odd_pitch

    def span(self, words: int) -> int:
        """How many words one number takes."""
        return words | self.odd_span


TRANSPOSED = Layout("transposed", adjacent=True, odd_pitch=True)
TILED = Layout("tiled", adjacent=True)
ROWS = Layout("rows", adjacent=False)
LAYOUTS = {
    layout.name: layout
    for layout in (
        TRANSPOSED,
        Layout("transposed3", adjacent=False, odd_pitch=True, in_threes=True),
        TILED,
        ROWS,
        Layout("padded", adjacent=False, odd_span=True),
    )
}


def automatic_layout(hardware: Hardware, bits: int) -> Layout:
    if not hardware.gpu or bits < TILED_BITS:
        return TRANSPOSED
    return TILED if bits < (ROWS_BITS if hardware.tensor_cores else ROWS_BITS_WITHOUT_TENSOR_CORES) else ROWS
