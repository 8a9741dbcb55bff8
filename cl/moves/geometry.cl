// The parameters and macros of all move kernels. A move copies numbers, with their marks, from a buffer in the
// layout FROM to one in the layout TO. bigfix/_memory/_move.py plans it.
//
// The numbers form a box of `columns` x `rows` x any outer axes. On each side, the box starts at the index
// `first`, and each axis has a step. `outer` lists length, from_step and to_step for each outer axis.
// Indices are computed modulo 2^32, which is how a step can be negative. If a side's `index` is not null, the
// box selects entries of that list, and those are the numbers' indices.
//
// A target wider than the source is sign-extended if `extend`, and else zero-extended. A span of 0 says
// that the buffer has no status bytes.
#include "basics.cl"
#include "layouts.cl"

#define FROM_WORD(w, n) from[AT(FROM, w, n, from_words, from_pitch)]
#define TO_WORD(w, n) to[AT(TO, w, n, to_words, to_pitch)]
#define FROM_MARK(n) (from_span ? MARKS(from, from_span, from_pitch)[n] : 0)
#define TO_MARK(n) MARKS(to, to_span, to_pitch)[n]

// Word w of the target, from word min(w, from_words - 1) of the source.
#define EXTENDED(w, x) ((w) < from_words ? (x) : extend ? (uint)((int)(x) >> 31) : 0)

// Advances both indices to one columns x rows slice of the box. `slice` is its flat index over the outer axes.
INLINE void add_outer_offsets(uint *source, uint *target, uint slice, uint outer_count, global const uint *outer) {
    for (uint axis = 0; axis < outer_count; axis++, outer += 3) {
        *source += slice % outer[0] * outer[1], *target += slice % outer[0] * outer[2];
        slice /= outer[0];
    }
}

#define MOVE_PARAMETERS \
    ulong items, global const uint *restrict from, global const uint *from_index, \
    global uint *restrict to, global const uint *to_index, \
    uint from_words, uint from_span, uint from_pitch, uint from_first, \
    uint to_words, uint to_span, uint to_pitch, uint to_first, uint extend, \
    uint columns, uint from_column_step, uint to_column_step, \
    uint rows, uint from_row_step, uint to_row_step, uint outer_count, global const uint *outer
