// The last pass of a cumulative sum. A work-item takes a run of at most RUN numbers, a column at a time from
// the lowest, and writes their sums in the layout TO. `before` has the column sums of all earlier runs, or is
// null if there are none. The result has at least as many words as the terms.
#include "reduce/terms.cl"

#if RUN <= 16
#define OVER_THE_RUN UNROLL for (uint k = 0; k < RUN; k++) if (k < mine.count)
#else
#define OVER_THE_RUN for (uint k = 0; k < mine.count; k++)
#endif

#define FOURS(p) ((global uint4 *)(p))

kernel void prefixes(uint items, global const term *restrict from, uint words, uint span, uint pitch,
                     uint length, uint inner, uint parts, global const long *restrict before,
                     global uint *restrict to, uint to_words, uint to_span, uint to_pitch) {
    const uint item = get_global_id(0);
    if (item >= items) return;
    run mine;
    find_run(&mine, item, length, inner, parts);

    // Each sum has its own carry. It fits an int, since a column sums at most 2^31 words.
    int carries[RUN] = {0};
    uint w = 0;
    // In rows, it takes a whole sector of memory from each number before it goes on to the next one.
    for (; IN_ROWS && IS_ROWS(TO) && w + 8 < words; w += 8) {
        const bool aligned = (words | to_words) % 4 == 0;
        long columns[8];
        UNROLL for (uint j = 0; j < 8; j++) columns[j] = before ? before[(size_t)(w + j) * items + item] : 0;
        OVER_THE_RUN {
            const uint n = mine.first + k * mine.step;
            global const uint *const source = (global const uint *)from + AT(rows, w, n, words, 0);
            global uint *const target = to + AT(rows, w, n, to_words, 0);
            uint x[8];
            vstore8(aligned ? (uint8)(FOURS(source)[0], FOURS(source)[1]) : vload8(0, source), 0, x);
            UNROLL for (uint j = 0; j < 8; j++) {
                const long total = (columns[j] += x[j]) + carries[k];
                x[j] = total, carries[k] = total >> 32;
            }
            if (aligned) FOURS(target)[0] = vload4(0, x), FOURS(target)[1] = vload4(1, x);
            else vstore8(vload8(0, x), 0, target);
        }
    }
    for (; w < to_words; w++) {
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
