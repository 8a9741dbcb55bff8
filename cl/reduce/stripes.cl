// One pass of a sum on a CPU, where the axis is not the last; it has the result of columns.cl. The runs are
// interleaved, so a stripe of parts * inner consecutive elements has one term of each. A work-item adds up one column
// of TILE consecutive runs, stripe by stripe, in a loop that vectorises.
#include "reduce/terms.cl"

kernel void stripes(ulong items, global const term *restrict from, uint words, uint span, uint pitch,
                    uint length, uint inner, uint runs, uint parts, global long *restrict to) {
    const size_t id = get_global_id(0), stripe = parts * inner, tiles = CEIL_DIV(stripe, TILE);
    if (id >= items) return;
    const size_t outers = runs / stripe, w = id / tiles / outers, outer = id / tiles % outers;
    const size_t start = id % tiles * TILE, count = MIN(TILE, stripe - start), end = (outer + 1) * length * inner;
    global long *restrict sums = to + w * runs + outer * stripe + start;

    for (size_t j = 0; j < count; j++) sums[j] = 0;
    for (size_t first = outer * length * inner + start; first < end; first += stripe) {
        const size_t present = MIN(count, end - first);
        if (w == words) for (size_t j = 0; j < present; j++) sums[j] = MAX(sums[j], (long)MARK(first + j));
        else for (size_t j = 0; j < present; j++) sums[j] += TERM(w, first + j);
    }
}
