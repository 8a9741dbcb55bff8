// The product of product.cl by columns.cl, which takes care of the sign. Returns a mask of overflow.
// `work` holds the limbs of B between zeros, those of A, and the words of the product.
#include "product.cl"
#include "serial/rounder.cl"

#define A_LIMBS (A_WORDS / 3 * 2)
#define B_LIMBS (B_WORDS / 3 * 2)
// The columns below FIRST sum to less than 2^(48 FIRST + 62) in size. That sum can be negative here, but it can
// borrow from the result only if the guard is all zeros, so the same repair serves.
#define FIRST (SHIFT < 86 ? 0 : (SHIFT - 86) / 96 * 2)
#define PRODUCT(t) product[min(t, TOP - 1)]

PRIMITIVE word NAME(R_PLACE r, A_PLACE a, B_PLACE b, scratch work) {
    global real *const y = (global real *)(work + ((size_t)work & sizeof(word) ? 1 : 0)) + COLUMNS;
    global real *const x = y + B_LIMBS + COLUMNS;
    global word *const product = (global word *)(x + (SQUARE ? 0 : A_LIMBS));
    UNROLL for (int k = 0; k < COLUMNS; k++) y[-1 - k] = y[B_LIMBS + k] = 0;
    UNPACK(y, B)
    if (!SQUARE) UNPACK(x, A)

    OWN(rounder) state;
    ROLLED for (int first = min(FIRST, A_LIMBS + B_LIMBS - 2);; first = 0) {
        if (SQUARE) square_limbs(product, y, B_LIMBS, first, SHIFT - 1);
        else multiply_limbs(product, x, A_LIMBS, y, B_LIMBS, first, SHIFT - 1);
        state = (OWN(rounder)){ZERO, ZERO, ZERO, ZERO};
        ROLLED for (int t = first / 2 * 3; t < LAST_DROPPED; t++) OWN(take)(&state, r, t, PRODUCT(t));
        const word undecided = OWN(take)(&state, r, LAST_DROPPED, PRODUCT(LAST_DROPPED));
        if (!first || !ANY_LANE(undecided)) break;
    }
    OWN(take)(&state, r, LAST_DROPPED + 1, PRODUCT(LAST_DROPPED + 1));
    ROLLED for (int t = LAST_DROPPED + 2; t <= LAST_DROPPED + R_WORDS; t++) OWN(take)(&state, r, t, PRODUCT(t));
    ROLLED for (int t = LAST_DROPPED + R_WORDS + 1; t < END; t++) OWN(take)(&state, r, t, PRODUCT(t));
    return MASK(state.lost != ZERO);
}
