// R = A, from one place to another.

PRIMITIVE void NAME(R_PLACE r, A_PLACE a) {
    OVER_WORDS FOR_STEPS(base, 0, R_WORDS, BATCH) {
        word x[BATCH];
        UNROLL for (int k = 0; k < BATCH; k++) x[k] = base + k < R_WORDS ? A(base + k) : ZERO;
        UNROLL for (int k = 0; k < BATCH; k++)
            if (base + k < R_WORDS) SET_R(base + k, x[k]);
    }
}
