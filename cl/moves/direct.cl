// The general kernel for a move on a GPU; geometry.cl says what a move is. A work-item copies up to CHUNK words of
// one number. ABREAST consecutive work-items share a number and interleave their words, so that the accesses
// coalesce where both layouts keep a number in one piece. Otherwise ABREAST is 1.
#include "moves/geometry.cl"

kernel void direct(MOVE_PARAMETERS) {
    if (get_global_id(0) >= items) return;
    const uint chunks = CEIL_DIV(to_words, CHUNK * ABREAST), count = items / ABREAST / chunks;
    const size_t id = get_global_id(0) / ABREAST;
    const uint chunk = ABREAST > 1 ? id % chunks : id / count;
    const uint k = ABREAST > 1 ? id / chunks : id - (size_t)chunk * count;
    const uint lowest = chunk * CHUNK * ABREAST + get_global_id(0) % ABREAST;
    const uint column = k % columns, line = k / columns, row = outer_count ? line % rows : line;
    uint source = from_first + column * from_column_step + row * from_row_step;
    uint target = to_first + column * to_column_step + row * to_row_step;
    if (outer_count) add_outer_offsets(&source, &target, line / rows, outer_count, outer);
    if (from_index) source = from_index[source];
    if (to_index) target = to_index[target];

    // All words are read before any is written, so that the reads overlap.
    uint x[CHUNK];
    UNROLL for (uint j = 0; j < CHUNK; j++) x[j] = FROM_WORD(min(lowest + j * ABREAST, from_words - 1), source);
    UNROLL for (uint j = 0; j < CHUNK; j++) {
        const uint w = lowest + j * ABREAST;
        if (w < to_words) TO_WORD(w, target) = EXTENDED(w, x[j]);
    }
    if (lowest == 0 && to_span) TO_MARK(target) = FROM_MARK(source);
}
