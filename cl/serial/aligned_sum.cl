// The sum of floats/aligning.cl, by one work-item.
#include "floats/aligning.cl"

// Word w of R holds word w - 1 of the smaller mantissa until the sum replaces it.
#define MOVED(w) JOIN(get_, R_PLACE)(r, w)

// Adds the mantissas. `small` is the word below the smaller one's first, which is in R if it has been `moved`.
INLINE void OWN(add)(R_PLACE r, A_PLACE a, B_PLACE b, word small, word lost, bool moved) {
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

PRIMITIVE integer NAME(R_PLACE r, A_PLACE a, B_PLACE b) {
    PREPARE_SUM
    word small = ZERO, lost = ZERO;
    if (UNROLLED || ANY_LANE(MASK(gap > 31))) {
        // A barrel of selects moves it by whole words, so no index has to wait until run time.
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
        OWN(add)(r, a, b, small, lost, true);
    } else {
        OWN(add)(r, a, b, small, lost, false);
    }
    return larger_exponent;
}
