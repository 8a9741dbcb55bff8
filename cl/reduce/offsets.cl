// The down-sweep of a cumulative sum, for one level. `sums` has the column sums that columns.cl made of the level
// below, and this replaces them by their exclusive prefix sums. A work-item takes one column of one run, and starts
// from that run's entry of `before`, which is null at the top level.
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
