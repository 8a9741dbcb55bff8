// The product of product.cl for any width, streamed from memory in passes of COLUMNS columns of whole words.
// Returns a mask of overflow. The host defines SUM_BLOCKS as the name of an instance of sum_blocks.cl.
#include "product.cl"
#include "serial/rounder.cl"

// A column has under 2^16 products, so those below FIRST sum to less than 2^(32 FIRST + 48), with the complements.
#define FIRST (SHIFT < 72 ? 0 : (SHIFT - 72) / 192 * 6)

PRIMITIVE word NAME(R_PLACE r, A_PLACE a, B_PLACE b) {
    const word a_sign = SIGN_OF(A), b_sign = SIGN_OF(B);
    OWN(rounder) state = {ZERO, ZERO, ZERO, ZERO};
    wide carry = 0;
    bool skipping = FIRST > 0;

    ROLLED for (int c = FIRST, last = FIRST_PAST(FIRST, END, COLUMNS); c != last; c += COLUMNS) {
        word words[COLUMNS], undecided = ZERO;
        carry = SUM_BLOCKS(words, carry, a, A_WORDS, a_sign, b, B_WORDS, b_sign, c, SHIFT - 1);
        if (c > LAST_DROPPED + 1 && c + COLUMNS <= MIN(TOP, LAST_DROPPED + 1 + R_WORDS)) {
            OWN(take_inner)(&state, r, c, words, COLUMNS);
        } else {
            UNROLL for (int k = 0; k < COLUMNS; k++) undecided |= OWN(take)(&state, r, c + k, words[k]);
        }
        if (skipping && ANY_LANE(undecided)) {  // the repair: start again, from column 0
            state.previous = state.dropped = state.lost = ZERO;
            carry = 0, skipping = false;
            c = -COLUMNS, last = FIRST_PAST(0, END, COLUMNS);
        }
    }
    return MASK(state.lost != ZERO);
}
