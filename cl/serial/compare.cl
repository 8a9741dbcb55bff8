// A mask of A * 2^A_SHIFT < B * 2^B_SHIFT, or of == if EQUAL. Neither shift is negative.

// One word more than either side, so that the top word of the difference is its sign.
#define SPAN (MAX(REACH(A, A_SHIFT), REACH(B, B_SHIFT)) + 1)

PRIMITIVE word NAME(A_PLACE a, B_PLACE b) {
    const word a_sign = SIGN_OF(A), b_sign = SIGN_OF(B);
    word borrow = ZERO, top = ZERO, different = ZERO;
    OVER_WORDS for (int w = 0; w < SPAN; w++) {
        const word x = SHIFTED(A, a_sign, w, A_SHIFT), y = SHIFTED(B, b_sign, w, B_SHIFT);
        if (EQUAL) different |= x ^ y;
        else top = chain(true, w == 0, x, y, &borrow);
    }
    return EQUAL ? MASK(different == ZERO) : SIGN(top);
}
