// The last pass of a sum: adds the `length` remaining terms of each total, propagates the carries from column to
// column (see terms.cl), and writes a number in the layout TO, with a mark if it overflows.
// A work-item writes `share` words of a total, which is a multiple of BATCH. It reads BATCH columns before it
// writes any, so that the reads overlap.
#include "reduce/terms.cl"

kernel void carry(ulong items, global const term *restrict from, uint words, uint span, uint pitch,
                  uint length, uint inner, uint totals, uint share,
                  global uint *restrict to, uint to_words, uint to_span, uint to_pitch) {
    if (get_global_id(0) >= items) return;
    const uint item = get_global_id(0) % totals, start = get_global_id(0) / totals * share;
    const uint first = item / inner * length * inner + item % inner;

    // This finds the carry into word `start` by looking back. A carry out of unsigned columns lies in [0, 2^31).
    // Both bounds are propagated through the columns below `start`, and nearly always agree after three. If
    // they do not, the search starts further down.
    long carry = 0, most = start > 0;
    for (uint back = 3; carry != most; back *= 4) {
        carry = 0;
        most = back < start ? INT_MAX : 0;
        for (uint w = sub_sat(start, back); w < start; w++) {
            long sum = 0;
            for (uint k = 0; k < length && w < words; k++) sum += TERM(w, first + k * inner);
            carry = (carry + sum) >> 32;
            most = (most + sum) >> 32;
        }
    }

    // The total has at most one word more than its terms, and the words after that repeat its sign.
    const bool highest = start + share >= to_words;
    const uint stop = highest ? max(to_words, words + 1) : start + share;
    uint sign = 0, lost = 0, mark = 0;
    for (uint base = start; base < stop; base += BATCH) {
        long sums[BATCH] = {0};
        for (uint k = 0; k < length; k++)
            UNROLL for (uint j = 0; j < BATCH; j++) sums[j] += TERM(min(base + j, words - 1), first + k * inner);
        UNROLL for (uint j = 0; j < BATCH; j++) {
            if (base + j < words) carry += sums[j];
            if (base + j < to_words) {
                to[AT(TO, base + j, item, to_words, to_pitch)] = (uint)carry;
                sign = (int)carry >> 31;
            } else {
                lost |= (uint)carry ^ sign;
            }
            carry >>= 32;
        }
    }
    if (!highest) return;
    for (uint k = 0; k < length; k++) mark = max(mark, (uint)MARK(first + k * inner));
    MARKS(to, to_span, to_pitch)[item] = max(mark, lost ? OVERFLOW : 0u);
}
