// The sum of floats/aligning.cl, by one work-item.
#include "floats/aligning.cl"

PRIMITIVE integer NAME(R_PLACE r, A_PLACE a, B_PLACE b) {
    PREPARE_SUM
    const word down = gap % 32;
    word carry, large = ZERO, small = ZERO;
#define ADD_WORD(w, next_small, lost)                                                               \
    {                                                                                               \
        const word above = LARGE((w) - 1), x = funnel(large, above, 4), y = FUNNEL(small, next_small, down) | (lost); \
        const wide sum = WIDEN(x ^ large_flip) + WIDEN(y ^ small_flip) + WIDEN((w) ? carry : (word)SUBTRACT); \
        SET_R(w, NARROW(sum));                                                                      \
        carry = NARROW(sum >> 32), large = above, small = next_small;                               \
    }
    if (!ANY_LANE(MASK(gap > 31))) {  // the usual case needs no index that is known only at run time
        ADD_WORD(0, ZERO, ZERO)
        OVER_WORDS for (int w = 1; w < R_WORDS - 1; w++) {
            const word next = SMALL(w - 1);
            ADD_WORD(w, next, ZERO)
        }
        ADD_WORD(R_WORDS - 1, small_whole, ZERO)
        return max(a_exponent, b_exponent);
    }
#if UNROLLED
    word copy[A_WORDS];
    UNROLL for (int w = 0; w < A_WORDS; w++) copy[w] = SMALL(w);
#define SOURCE(w) copy[w]
#else
#define SOURCE(w) SMALL(w)
#endif
    uint words[LANES];
    STORE_LANES(gap / 32, words);
    const bool alike = !ANY_LANE(MASK(gap / 32 != words[0]));
    word lost = ZERO, next;
    OVER_WORDS for (int w = 0; w <= FRACTION_WORDS(A); w++) lost |= LOST(w);
    GATHER(small, SIGN(small_whole), words[lane] - 2, alike)
    OVER_WORDS for (int w = 0; w < R_WORDS; w++) {
        GATHER(next, SIGN(small_whole), w - 1 + words[lane], alike)
        ADD_WORD(w, next, w ? ZERO : MASK(lost != ZERO) & 1)
    }
    return max(a_exponent, b_exponent);
}
