// One pass of a cumulative sum, on the way back from the total. `sums` has what columns.cl made of the level
// below. Each becomes the sum of all that come before it in its column. A work-item takes one column of
// one run, and starts from what `before` has for that run; at the top level, that is null.
#include "reduce/runs.cl"

kernel void offsets(ulong items, global long *restrict sums, uint words, uint pitch, uint length, uint inner,
                    uint runs, uint parts, global const long *restrict before) {
    const size_t id = get_global_id(0);
    if (id >= items) return;
    const uint w = id / runs;
    run mine;
    find_run(&mine, id - (size_t)w * runs, length, inner, parts);

    global long *column = sums + (size_t)w * pitch + mine.first;
    long sum = before ? before[id] : 0;
    for (uint k = 0; k < mine.count; k++, column += mine.step) {
        const long own = *column;
        *column = sum;
        sum = w == words ? max(sum, own) : sum + own;  // the last column has the marks
    }
}
