// R = floor(A * 2^A_SHIFT) + floor(B * 2^B_SHIFT), or the difference if SUBTRACT. Returns a mask of
// overflow, which means nothing if the sum WRAPS. With a small B this also negates, resizes, and shifts
// by a constant.

// The exact sum fits this many words. It fits R if the words above R only repeat the sign of R.
#define SPAN MAX(R_WORDS, WRAPS ? 0 : MAX(REACH(A, A_SHIFT), REACH(B, B_SHIFT)) + 1)

PRIMITIVE word NAME(R_PLACE r, A_PLACE a, B_PLACE b) {
    const word a_sign = SIGN_OF(A), b_sign = SIGN_OF(B);
    word carry = ZERO, sign = ZERO, lost = ZERO;
    OVER_WORDS FOR_STEPS(base, 0, SPAN, BATCH) {
        word x[BATCH], y[BATCH];
        UNROLL for (int k = 0; k < BATCH; k++) {
            x[k] = SHIFTED(A, a_sign, base + k, A_SHIFT);
            y[k] = SHIFTED(B, b_sign, base + k, B_SHIFT);
        }
        UNROLL for (int k = 0; k < BATCH; k++) {
            const int w = base + k;
            if (w >= SPAN) continue;
            const word sum = chain(SUBTRACT, w == 0, x[k], y[k], &carry);
            if (w < R_WORDS) {
                SET_R(w, sum);
                sign = SIGN(sum);
            } else {
                lost |= sum ^ sign;
            }
        }
    }
    return MASK(lost != ZERO);
}
