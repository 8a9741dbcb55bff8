// The last pass of a sum. A work-item adds up what is left of one total, carries from column to column,
// and writes a number in the layout TO, with a mark if it does not fit.
#include "reduce/terms.cl"

#define BATCH 12  // columns that are read before any is written, so that the reads overlap

kernel void NAME(SOURCE from, uint words, uint span, uint pitch, uint length, uint inner,
                 uint items, global uint *restrict to, uint to_words, uint to_span, uint to_pitch) {
    const uint item = get_global_id(0);
    if (item >= items) return;
    const uint first = item / inner * length * inner + item % inner;

    long carry = 0;
    uint sign = 0, lost = 0, mark = 0;
    // The total has at most one word more than its terms, and the words after that repeat its sign.
    for (uint base = 0; base < max(to_words, words + 1); base += BATCH) {
        long sums[BATCH] = {0};
        for (uint k = 0; k < length; k++)
            UNROLL for (uint j = 0; j < BATCH; j++) sums[j] += TERM(min(base + j, words - 1), first + k * inner);
        UNROLL for (uint j = 0; j < BATCH; j++) {
            if (base + j < words) carry += sums[j];
            if (base + j < to_words) {
                to[AT(TO, base + j, item, to_words, to_pitch)] = (uint)carry;
                sign = SIGN((uint)carry);
            } else {
                lost |= (uint)carry ^ sign;
            }
            carry >>= 32;
        }
    }
    for (uint k = 0; k < length; k++) mark = max(mark, (uint)MARK(first + k * inner));
    MARKS(to, to_span, to_pitch)[item] = max(mark, lost ? OVERFLOW : 0u);
}
