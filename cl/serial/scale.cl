// R = A * factor. Returns a mask of overflow.
//
// With a negative factor that is (~A + 1) * |factor|, so the first carry is |factor|. The words above A repeat
// its sign, and so give the product modulo 2^(32 SPAN), which holds all of it.

#define SPAN MAX(R_WORDS, A_WORDS + 2)

PRIMITIVE word NAME(R_PLACE r, A_PLACE a, integer factor) {
    const word a_sign = SIGN_OF(A), negative = get_integer(factor, 2);
    const word low = NARROW(abs(factor)), high = NARROW(abs(factor) >> 32);
    wide carry = abs(factor) & AS_WIDE(factor >> 63);
    word sign = ZERO, lost = ZERO;
    OVER_WORDS FOR_STEPS(base, 0, SPAN, BATCH) {
        word x[BATCH];
        UNROLL for (int k = 0; k < BATCH; k++) x[k] = EXTENDED(A, a_sign, base + k) ^ negative;
        UNROLL for (int k = 0; k < BATCH; k++) {
            const int w = base + k;
            if (w >= SPAN) continue;
            wide column = carry & 0xffffffffu;
            add_product(&column, x[k], low);
            carry = (carry >> 32) + (column >> 32);
            if (UNROLLED) carry += WIDEN(x[k]) * WIDEN(high);  // which a compiler drops if the factor fits a word
            else add_product(&carry, x[k], high);
            if (w < R_WORDS) {
                SET_R(w, NARROW(column));
                sign = SIGN(NARROW(column));
            } else {
                lost |= NARROW(column) ^ sign;
            }
        }
    }
    return MASK(lost != ZERO);
}
