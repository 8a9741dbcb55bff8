// What all moves share. A move copies numbers from a buffer in the layout FROM to one in the layout TO.
//
// The numbers form a box of `columns` x `rows` x any outer axes. On each side, the box starts at the index
// `first`, and each axis has a step. `outer` lists length, from_step and to_step for each outer axis.
// Indices are computed modulo 2^32, which is how a step can be negative. If a side has an `index`, the box
// lies in that list, which gives the numbers' indices.
//
// A target wider than the source is filled with the sign if `extend`, and else with zeros. A span of 0 says
// that the buffer has no status bytes.
#include "basics.cl"
#include "layouts.cl"

#define FROM_WORD(w, n) from[AT(FROM, w, n, from_words, from_pitch)]
#define TO_WORD(w, n) to[AT(TO, w, n, to_words, to_pitch)]
#define FROM_MARK(n) (from_span ? MARKS(from, from_span, from_pitch)[n] : 0)
#define TO_MARK(n) MARKS(to, to_span, to_pitch)[n]

// Word w of the target, from word min(w, from_words - 1) of the source.
#define EXTENDED(w, x) ((w) < from_words ? (x) : extend ? (uint)((int)(x) >> 31) : 0)

// Moves both indices to the slab of the box that has the number `slab`, counted along the outer axes.
INLINE void find_slab(uint *source, uint *target, uint slab, uint outer_count, global const uint *outer) {
    for (uint axis = 0; axis < outer_count; axis++, outer += 3) {
        *source += slab % outer[0] * outer[1], *target += slab % outer[0] * outer[2];
        slab /= outer[0];
    }
}

#define MOVE_PARAMETERS \
    ulong items, global const uint *restrict from, global const uint *from_index, \
    global uint *restrict to, global const uint *to_index, \
    uint from_words, uint from_span, uint from_pitch, uint from_first, \
    uint to_words, uint to_span, uint to_pitch, uint to_first, uint extend, \
    uint columns, uint from_column_step, uint to_column_step, \
    uint rows, uint from_row_step, uint to_row_step, uint outer_count, global const uint *outer
