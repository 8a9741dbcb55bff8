// One pass of min or max over an array in LAYOUT. A work-item finds the flat index of the extreme of one run
// (see runs.cl).
// After the first pass, the runs are of the `candidates` that the pass before left.
// The highest mark beats every number, so that marks propagate. Of equal numbers the first wins.
#include "reduce/runs.cl"

kernel void extreme(uint items, global const uint *from, uint words, uint span, uint pitch, uint length,
                    uint inner, uint parts, uint greatest, global const uint *candidates, global uint *winners) {
    const uint item = get_global_id(0);
    if (item >= items) return;
    run mine;
    find_run(&mine, item, length, inner, parts);
    global const uchar *marks = MARKS(from, span, pitch);

    uint best = candidates ? candidates[mine.first] : mine.first;
    for (uint k = 1; k < mine.count; k++) {
        const uint at = mine.first + k * mine.step, n = candidates ? candidates[at] : at;
        // The highest word that differs decides. Flipping the sign bit gives the order of unsigned words.
        uint w = words - 1;
        uint x = from[AT(LAYOUT, w, n, words, pitch)] ^ 0x80000000u;
        uint y = from[AT(LAYOUT, w, best, words, pitch)] ^ 0x80000000u;
        while (x == y && w-- > 0) {
            x = from[AT(LAYOUT, w, n, words, pitch)];
            y = from[AT(LAYOUT, w, best, words, pitch)];
        }
        const bool better = x == y ? n < best : greatest ? x > y : x < y;
        if (marks[n] != marks[best] ? marks[n] > marks[best] : better) best = n;
    }
    winners[item] = best;
}
