// One pass of a sum, without carries. A work-item adds up one column (see terms.cl) of one run (see runs.cl) into
// a long. There are outer * parts * inner `runs`, and the result has a row of that many longs for each column.
#include "reduce/terms.cl"

kernel void columns(ulong items, global const term *restrict from, uint words, uint span, uint pitch,
                    uint length, uint inner, uint runs, uint parts, global long *restrict to) {
    const size_t id = get_global_id(0);
    if (id >= items) return;
    // Neighbouring work-items read neighbouring words.
    const uint w = IN_ROWS ? id % (words + 1) : id / runs, which = IN_ROWS ? id / (words + 1) : id - (size_t)w * runs;
    run mine;
    find_run(&mine, which, length, inner, parts);

    long sum = 0;
    if (w == words) {
        _Pragma("unroll 8")
        for (uint k = 0; k < mine.count; k++) sum = max(sum, (long)MARK(mine.first + k * mine.step));
    } else if (IN_RUNS && mine.step == 1) {  // the same, in a form that a CPU's compiler vectorises
        for (size_t k = 0; k < mine.count; k++) sum += TERM(w, mine.first + k);
    } else {
        _Pragma("unroll 8")
        for (uint k = 0; k < mine.count; k++) sum += TERM(w, mine.first + k * mine.step);
    }
    to[(size_t)w * runs + which] = sum;
}
