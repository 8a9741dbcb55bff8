// The product of product.cl in the long limbs of doubles.cl or ifma.cl, which take care of the sign. Returns a mask of
// overflow. `work` holds the limbs of B between zeros, those of A, and the product.
//
// Either file supplies the type `limb`, and:
//   LIMB_BITS, LIMBS_IN(words)   the bits of a limb, and the limbs that hold a number
//   FIRST_LIMB(shift)            a column below which all sum to less than 2^(shift - 24) in size. That sum can be
//                                negative, but borrows from the result only if the guard is all zeros, so the same
//                                repair serves.
//   UNPACK(limbs, X)             cuts A or B into limbs
//   sum_columns(...)             sums the columns in [first, end) of x * y + 2^half_bit
//   product_word(product, t)     a word of what that wrote
#include "product.cl"
#include "serial/rounder.cl"

#define A_LIMBS LIMBS_IN(A_WORDS)
#define B_LIMBS LIMBS_IN(B_WORDS)
#define END_LIMB MIN(A_LIMBS + B_LIMBS, LIMBS_IN(END))
#define PRODUCT(t) product_word(product, min(t, TOP - 1))

PRIMITIVE word NAME(R_PLACE r, A_PLACE a, B_PLACE b, scratch work) {
    global limb *const y = (global limb *)(work + ((size_t)work & sizeof(word) ? 1 : 0)) + COLUMNS;
    global limb *const x = y + B_LIMBS + COLUMNS, *const product = x + (SQUARE ? 0 : A_LIMBS);
    UNPACK(y, B)
    UNROLL for (int k = 0; k < COLUMNS; k++) y[-1 - k] = y[B_LIMBS + k] = 0;
    if (!SQUARE) UNPACK(x, A)

    OWN(rounder) state;
    ROLLED for (int first = min(FIRST_LIMB(SHIFT), (A_LIMBS + B_LIMBS - 3) & -2);; first = 0) {
        if (SQUARE) square_limbs(product, y, B_LIMBS, first, END_LIMB, SHIFT - 1);
        else multiply_limbs(product, x, A_LIMBS, y, B_LIMBS, first, END_LIMB, SHIFT - 1);
        state = (OWN(rounder)){ZERO, ZERO, ZERO, ZERO};
        ROLLED for (int t = CEIL_DIV(first * LIMB_BITS, 32); t < LAST_DROPPED; t++) OWN(take)(&state, r, t, PRODUCT(t));
        const word undecided = OWN(take)(&state, r, LAST_DROPPED, PRODUCT(LAST_DROPPED));
        if (!first || !ANY_LANE(undecided)) break;
    }
    OWN(take)(&state, r, LAST_DROPPED + 1, PRODUCT(LAST_DROPPED + 1));
    ROLLED for (int t = LAST_DROPPED + 2; t <= LAST_DROPPED + R_WORDS; t++) OWN(take)(&state, r, t, PRODUCT(t));
    ROLLED for (int t = LAST_DROPPED + R_WORDS + 1; t < END; t++) OWN(take)(&state, r, t, PRODUCT(t));
    return MASK(state.lost != ZERO);
}
