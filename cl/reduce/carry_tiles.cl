// The last pass of a sum on a CPU with many totals: it adds the remaining terms and propagates the carries, as
// carry.cl does. A work-item takes `tile` consecutive totals, at most TILE, through one word after another, so it
// streams along the rows of the transposed layout. NEIGHBOURS is `length` as a constant if that is tiny and `inner`
// is 1, and else 0.
#include "reduce/terms.cl"

// Does `step` for each term n of each total j. Where neighbouring totals have neighbouring terms, the inner
// loop is over those, and is vectorised.
#define FOR_EACH_TERM(step)                                                                         \
    if (NEIGHBOURS) {                                                                               \
        for (size_t j = 0; j < count; j++)                                                          \
            UNROLL for (size_t k = 0, n = (start + j) * NEIGHBOURS; k < NEIGHBOURS; k++, n++) step; \
    } else if (inner == 1) {                                                                        \
        for (size_t j = 0; j < count; j++)                                                          \
            _Pragma("clang loop interleave(disable)")                                               \
            for (size_t k = 0, n = firsts[j]; k < length; k++, n++) step;                           \
    } else if (inner < 16) {                                                                        \
        for (size_t j = 0; j < count; j++)                                                          \
            ROLLED for (size_t k = 0, n = firsts[j]; k < length; k++, n += inner) step;             \
    } else {                                                                                        \
        for (size_t low = 0, high; low < count; low = high) {                                       \
            high = MIN(count, low + inner - firsts[low] % inner);                                   \
            for (size_t k = 0; k < length; k++)                                                     \
                for (size_t j = low, n = firsts[low] + k * inner; j < high; j++, n++) step;         \
        }                                                                                           \
    }

kernel void carry_tiles(ulong items, global const term *restrict from, uint words, uint span, uint pitch,
                        uint length, uint inner, uint totals, uint tile,
                        global uint *restrict to, uint to_words, uint to_span, uint to_pitch) {
    if (get_global_id(0) >= items) return;
    const size_t start = get_global_id(0) * tile, count = MIN(tile, totals - start);
    long carries[TILE];
    uint firsts[TILE], marks[TILE];
    for (uint j = 0, total = start; j < count; j++, total++)
        firsts[j] = total / inner * length * inner + total % inner, carries[j] = marks[j] = 0;
    FOR_EACH_TERM(marks[j] = MAX(marks[j], (uint)MARK(n)))

    // The total has at most one word more than its terms, and the words after that repeat its sign.
    for (uint w = 0; w < MAX(to_words, words + 1); w++) {
        if (w < words) { FOR_EACH_TERM(carries[j] += TERM(w, n)) }
        if (w < to_words) {
            for (size_t j = 0; j < count; j++) to[AT(TO, w, start + j, to_words, to_pitch)] = (uint)carries[j];
        } else {
            for (size_t j = 0; j < count; j++) {
                const uint sign = (int)to[AT(TO, to_words - 1, start + j, to_words, to_pitch)] >> 31;
                marks[j] = MAX(marks[j], (uint)carries[j] != sign ? OVERFLOW : 0u);
            }
        }
        for (size_t j = 0; j < count; j++) carries[j] >>= 32;
    }
    for (size_t j = 0; j < count; j++) MARKS(to, to_span, to_pitch)[start + j] = marks[j];
}
