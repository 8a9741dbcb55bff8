// R = A & B, A | B or A ^ B, for a KIND of 0, 1 or 2. R is as long as the longer of them.

PRIMITIVE void NAME(R_PLACE r, A_PLACE a, B_PLACE b) {
    const word a_sign = SIGN_OF(A), b_sign = SIGN_OF(B);
    OVER_WORDS FOR_STEPS(base, 0, R_WORDS, 3) {
        word x[3];
        UNROLL for (int k = 0; k < 3; k++)
            x[k] = bitwise(KIND, EXTENDED(A, a_sign, base + k), EXTENDED(B, b_sign, base + k));
        UNROLL for (int k = 0; k < 3; k++) SET_R(base + k, x[k]);
    }
}
