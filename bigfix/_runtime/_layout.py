"""The layouts of an array's 32-bit words in its buffer: their padding, and the default for each width.

cl/layouts.cl has the address of each word, and docs/internals/layouts.md has a picture and the timings.
"""

from typing import NamedTuple

from bigfix._numbers._sizes import round_up

from ._hardware import Hardware

# Larger batches are padded to a multiple of this many numbers, 256 bytes of each word.
ALIGNMENT = 64
TILE = 32  # numbers in a tile of the `tiled` layout; see cl/layouts.cl
# The widths from which a GPU uses `tiled`, which keeps all words of a number in one page, and then `rows`,
# which is fastest where work-items share a number. Without tensor cores, sharing starts with the NTT engine.
# See docs/internals/layouts.md.
TILED_BITS, ROWS_BITS, ROWS_BITS_WITHOUT_TENSOR_CORES = 1000, 4000, 16_000


class Layout(NamedTuple):
    """An order of the words in a buffer. `name` selects its address macro in cl/layouts.cl."""

    name: str
    adjacent: bool  # the same word of neighbouring numbers lies side by side
    odd_pitch: bool = False  # the pitch is an odd multiple of ALIGNMENT
    odd_span: bool = False  # a number is padded to an odd count of words
    in_threes: bool = False  # three words are read at once

    def pitch(self, size: int) -> int:
        """Returns how many numbers a buffer for `size` of them holds, padding included."""
        if size < ALIGNMENT:
            return size
        # Rows a power of two apart compete for the same cache sets and memory channels.
        return round_up(size, ALIGNMENT) | ALIGNMENT * self.odd_pitch

    def span(self, words: int) -> int:
        """Returns how many words a number of `words` words takes, padding included."""
        return words | self.odd_span

    def run(self, words: int) -> int:
        """Returns how many consecutive words of a number lie together."""
        return 1 if self.adjacent else 3 if self.in_threes else self.span(words)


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
    """Returns the layout that numbers of this width get unless the user has chosen one."""
    if not hardware.gpu or bits < TILED_BITS:
        return TRANSPOSED
    return TILED if bits < (ROWS_BITS if hardware.tensor_cores else ROWS_BITS_WITHOUT_TENSOR_CORES) else ROWS
