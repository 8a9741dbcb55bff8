// Any move, in the way that suits a GPU. A work-item copies up to CHUNK words of one number.
#include "moves/geometry.cl"

kernel void direct(MOVE_PARAMETERS) {
    if (get_global_id(0) >= items) return;
    const uint count = items / CEIL_DIV(to_words, CHUNK);
    const uint chunk = get_global_id(0) / count, k = get_global_id(0) - (ulong)chunk * count;
    const uint column = k % columns, line = k / columns, row = outer_count ? line % rows : line;
    uint source = from_first + column * from_column_step + row * from_row_step;
    uint target = to_first + column * to_column_step + row * to_row_step;
    if (outer_count) find_slab(&source, &target, line / rows, outer_count, outer);
    if (from_index) source = from_index[source];
    if (to_index) target = to_index[target];

    // All words are read before any is written, so that the reads overlap.
    uint x[CHUNK];
    UNROLL for (uint j = 0; j < CHUNK; j++) x[j] = FROM_WORD(min(chunk * CHUNK + j, from_words - 1), source);
    UNROLL for (uint j = 0; j < CHUNK; j++) {
        const uint w = chunk * CHUNK + j;
        if (w < to_words) TO_WORD(w, target) = EXTENDED(w, x[j]);
    }
    if (chunk == 0 && to_span) TO_MARK(target) = FROM_MARK(source);
}
