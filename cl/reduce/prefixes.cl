// The last pass of a cumulative sum. A work-item takes a run of at most RUN numbers, a column at a time from
// the lowest, and writes their sums in the layout TO. `before` has the column sums of all earlier runs, or is
// null if there are none. The result has at least as many words as the terms.
#include "reduce/terms.cl"

#if RUN <= 16
#define OVER_THE_RUN UNROLL for (uint k = 0; k < RUN; k++) if (k < mine.count)
#else
#define OVER_THE_RUN for (uint k = 0; k < mine.count; k++)
#endif

kernel void prefixes(uint items, global const term *restrict from, uint words, uint span, uint pitch,
                     uint length, uint inner, uint parts, global const long *restrict before,
                     global uint *restrict to, uint to_words, uint to_span, uint to_pitch) {
    const uint item = get_global_id(0);
    if (item >= items) return;
    run mine;
    find_run(&mine, item, length, inner, parts);

    // Each sum has its own carry. It fits an int, since a column sums at most 2^31 words.
    int carries[RUN] = {0};
    for (uint w = 0; w < to_words; w++) {
        long column = before && w < words ? before[(size_t)w * items + item] : 0;
        OVER_THE_RUN {
            const uint n = mine.first + k * mine.step;
            if (w < words) column += TERM(w, n);
            const long total = column + carries[k];
            to[AT(TO, w, n, to_words, to_pitch)] = (uint)total;
            // A sum fits if what leaves its top word only repeats that word's sign, which makes this zero.
            carries[k] = (int)(total >> 32) ^ (w == to_words - 1 ? (int)total >> 31 : 0);
        }
    }
    uint mark = before ? before[(size_t)words * items + item] : 0;
    OVER_THE_RUN {
        const uint n = mine.first + k * mine.step;
        mark = max(mark, (uint)MARK(n));
        MARKS(to, to_span, to_pitch)[n] = max(mark, carries[k] ? OVERFLOW : 0u);
    }
}
