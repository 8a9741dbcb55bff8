// The product of product.cl for any width, streamed from memory in passes of COLUMNS columns.
// Returns a mask of overflow.
#include "product.cl"
#include "serial/rounder.cl"
#include "blocked/blocks.cl"

// The column after the last pass, if the first one starts at c.
#define PASSES_END(c) FIRST_PAST(c, CEIL_DIV(END, 3) * 4, COLUMNS)

PRIMITIVE word NAME(R_PLACE r, A_PLACE a, B_PLACE b) {
    const word a_sign = SIGN_OF(A), b_sign = SIGN_OF(B);
    OWN(rounder) state = {ZERO, ZERO, ZERO, ZERO};
    wide limb_carry = 0, word_carry = 0;
    bool skipping = FIRST_COLUMN > 0;

    ROLLED for (int c = FIRST_COLUMN, last = PASSES_END(FIRST_COLUMN); c != last; c += COLUMNS) {
        const int base = c / 4 * 3;
        word words[PASS_WORDS], undecided = ZERO;
        limb_carry = SUM_BLOCKS(words, limb_carry, a, A_WORDS, b, B_WORDS, c, BLOCKS_FROM(c), BLOCKS_TO(c), true);
        UNROLL for (int k = 0; k < PASS_WORDS; k++) {
            word_carry += WIDEN(words[k]) + ADDEND(base + k, A, B);
            words[k] = NARROW(word_carry);
            word_carry >>= 32;
        }
        UNROLL for (int k = 0; k < PASS_WORDS; k++) undecided |= OWN(take)(&state, r, base + k, words[k]);

        if (skipping && ANY_LANE(undecided)) {  // the repair: start again, from column 0
            state.previous = state.dropped = state.lost = ZERO;
            limb_carry = word_carry = 0;
            skipping = false;
            c = -COLUMNS, last = PASSES_END(0);
        }
    }
    return MASK(state.lost != ZERO);
}
