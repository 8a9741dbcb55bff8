// Passes the factors' marks (their status bytes) on to a matrix product. An entry gets the highest mark in its row of
// the left factor and its column of the right one. The host defines RUN, the elements for each work-item.
#include "matrix/numbers.cl"

kernel void clear(ulong items, global uint *worst) {
    if (get_global_id(0) < items) worst[get_global_id(0)] = 0;
}

// Raises worst[line] to the highest mark in that line of a factor, which is stored as [matrix][outer][inner].
kernel void gather(ulong items, global const uint *words, ulong8 form, ulong size, uint outer, uint inner,
                   uint lines_are_inner, global uint *worst) {
    if (get_global_id(0) >= items) return;
    global const uchar *marks = MARKS_OF(words, form);
    const ulong first = get_global_id(0) * RUN, end = min(first + RUN, size);
    uint any_mark = 0;
    if (end == first + RUN) {
        UNROLL for (int k = 0; k < RUN / 4; k++) any_mark |= ((global const uint *)(marks + first))[k];
        if (!any_mark) return;
    }
    for (ulong n = first; n < end; n++)
        if (marks[n])
            atomic_max(worst + (lines_are_inner ? n / inner / outer * inner + n % inner : n / inner), marks[n]);
}

// Marks the result. `worst` has a mark for each row of all matrices, and `worst_columns` one for each column.
kernel void scatter(ulong items, global uint *words, ulong8 form, ulong size, uint rows, uint columns,
                   global const uint *worst, global const uint *worst_columns) {
    if (get_global_id(0) >= items) return;
    const uint first = get_global_id(0) * RUN;
    uint row = first / columns, column = first % columns, matrix = row / rows;
    for (uint n = first; n < min((ulong)first + RUN, size); n++) {
        const uint mark = max(worst[row], worst_columns[matrix * columns + column]);
        if (mark) MARKS_OF(words, form)[n] = mark;
        if (++column == columns) column = 0, matrix = ++row / rows;
    }
}
