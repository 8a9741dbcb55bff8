// R = A where `mask` is set, and B elsewhere. R may be A or B.

PRIMITIVE void NAME(R_PLACE r, A_PLACE a, B_PLACE b, word mask) {
    OVER_WORDS FOR_STEPS(base, 0, R_WORDS, 3) {
        word x[3];
        UNROLL for (int k = 0; k < 3; k++) x[k] = CHOOSE(mask, A(base + k), B(base + k));
        UNROLL for (int k = 0; k < 3; k++) SET_R(base + k, x[k]);
    }
}
