// Turns the words of a signed product plus a half, taken lowest first, into R. See product.cl.

typedef struct {
    word previous;  // the last word taken
    word dropped;   // not zero if any bit below the result is set
    word sign;      // of the last word written
    word lost;      // not zero if the result overflows
} OWN(rounder);

// Takes product word t. Returns a mask of the lanes that need the repair, if the engine skipped columns.
INLINE word OWN(take)(OWN(rounder) *state, R_PLACE r, int t, word x) {
    const word previous = state->previous;
    state->previous = x = t < TOP ? x : SIGN(previous);
    if (t <= LAST_DROPPED) {
        state->dropped |= t < LAST_DROPPED ? x : x & DROPPED_BITS;
        return t == LAST_DROPPED ? UNDECIDED(previous, x) : ZERO;
    }
    const int w = t - LAST_DROPPED - 1;
    word kept = funnel(previous, x, SHIFT % 32);
    if (w == 0 && SHIFT > 0) kept &= ~(MASK(state->dropped == ZERO) & 1);
    if (w < R_WORDS) {
        SET_R(w, kept);
        state->sign = SIGN(kept);
    } else {
        state->lost |= kept ^ state->sign;
    }
    return ZERO;
}

// Takes `count` words from t on, which all lie in the product, and complete words of R other than its first.
INLINE void OWN(take_inner)(OWN(rounder) *state, R_PLACE r, int t, const word *x, int count) {
    UNROLL for (int k = 0; k < count; k++) {
        const word kept = funnel(state->previous, x[k], SHIFT % 32);
        SET_R(t + k - LAST_DROPPED - 1, kept);
        state->previous = x[k], state->sign = SIGN(kept);
    }
}
