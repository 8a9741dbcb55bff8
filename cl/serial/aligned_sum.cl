// The sum of floats/aligning.cl, by one work-item.
#include "floats/aligning.cl"

// Where the exponents are far apart, the smaller mantissa has to move down by whole words. A barrel of selects does
// that in R. But NVIDIA's compiler (CUDA 13.0) then keeps a long R in memory, so there a copy is indexed instead.
#define INDEXES_A_COPY (UNROLLED && LANES == 1 && R_WORDS > 12)
// Word w - 1 of the smaller mantissa after the move.
#if INDEXES_A_COPY
#define MOVED(w) copy[min((w) + (int)gap / 32, R_WORDS)]
#else
#define MOVED(w) JOIN(get_, R_PLACE)(r, w)  // until the sum replaces it
#endif

// Adds the mantissas. `small` is the word below the smaller one's first.
INLINE void OWN(add)(R_PLACE r, A_PLACE a, B_PLACE b, registers copy, word small, word lost, bool moved) {
    PREPARE_SUM
    const word down = gap % 32;
    word carry = SUBTRACT ? ONES : ZERO, large = ZERO;
    lost = MASK((lost | small & ((word)1 << down) - 1) != ZERO) & 1;
#define ADD_WORD(w, next_large, next_small, lost)                                                   \
    {                                                                                               \
        const word above = next_large, next = moved ? MOVED(w) : next_small;                        \
        const word x = funnel(large, above, 4) ^ large_flip;                                        \
        const word y = (funnel_by(small, next, down) | (lost)) ^ small_flip, sum = x + y - carry;   \
        SET_R(w, sum);                                                                              \
        carry = SIGN(x & y | (x | y) & ~sum), large = above, small = next;                          \
    }
    ADD_WORD(0, ZERO, ZERO, lost)
    OVER_WORDS for (int w = 0; w < FRACTION_WORDS(A); w++) {
        const word first = A(w), second = B(w), differ = (first ^ second) & swap;
        ADD_WORD(w + 1, first ^ differ, second ^ differ, ZERO)
    }
    ADD_WORD(R_WORDS - 1, large_whole, small_whole, ZERO)
}

#if INDEXES_A_COPY
INLINE void OWN(move_and_add)(R_PLACE r, A_PLACE a, B_PLACE b) {
    PREPARE_SUM
    word copy[R_WORDS + 1], lost = ZERO;
    copy[0] = ZERO, copy[R_WORDS - 1] = small_whole, copy[R_WORDS] = SIGN(small_whole);
    UNROLL for (int w = 0; w < FRACTION_WORDS(A); w++) copy[w + 1] = CHOOSE(swap, A(w), B(w));
    ROLLED for (int w = (int)gap / 32 - 2; w > 0 && !lost; w--) lost = copy[w];
    OWN(add)(r, a, b, copy, MOVED(-1), lost, true);
}
#else
INLINE void OWN(move_and_add)(R_PLACE r, A_PLACE a, B_PLACE b) {
    PREPARE_SUM
    word small = ZERO, lost = ZERO;
    SET_R(0, ZERO);
    OVER_WORDS for (int w = 0; w < FRACTION_WORDS(A); w++) SET_R(w + 1, CHOOSE(swap, A(w), B(w)));
    SET_R(R_WORDS - 1, small_whole);
    OVER_WORDS for (int step = 1; step <= R_WORDS + 1; step *= 2) {
        const word moves = MASK((gap & 32 * step) != ZERO), sign = SIGN(small_whole);
        if (!ANY_LANE(moves)) continue;
        word dropped = small;
        OVER_WORDS for (int w = 0; w < MIN(step - 1, R_WORDS); w++) dropped |= MOVED(w);
        lost |= dropped & moves;
        small = CHOOSE(moves, step > R_WORDS ? sign : MOVED(step - 1), small);
        const int kept = MAX(R_WORDS - step, 0);
        OVER_WORDS for (int w = 0; w < kept; w++) SET_R(w, CHOOSE(moves, MOVED(w + step), MOVED(w)));
        OVER_WORDS for (int w = kept; w < R_WORDS; w++) SET_R(w, CHOOSE(moves, sign, MOVED(w)));
    }
    OWN(add)(r, a, b, 0, small, lost, true);
}
#endif

PRIMITIVE integer NAME(R_PLACE r, A_PLACE a, B_PLACE b) {
    PREPARE_SUM
    if (UNROLLED && !INDEXES_A_COPY || ANY_LANE(MASK(gap > 31))) OWN(move_and_add)(r, a, b);
    else OWN(add)(r, a, b, 0, ZERO, ZERO, false);
    return larger_exponent;
}
