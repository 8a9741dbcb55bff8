// The product of serial/scale.cl. Column w gets the low half of word w times the factor's low word, and
// likewise three more halves of products from the two words below. So it is less than 2^35.

#define SPAN MAX(R_WORDS, A_WORDS + 2)

PRIMITIVE word NAME(team_t team, R_PLACE r, A_PLACE a, integer factor) {
    const word a_sign = SIGN_OF(A), negative = get_integer(factor, 2);
    const word low = NARROW(abs(factor)), high = NARROW(abs(factor) >> 32);
    uint carry = 0, upper = 0;
    high_bits seen = {0, 0};
    FOR_EACH_ROUND(w, SPAN) {
        word x[3];
        UNROLL for (int k = 0; k < 3; k++) x[k] = w < k ? 0 : EXTENDED(A, a_sign, w - k) ^ negative;
        wide column = WIDEN(x[0] * low) + mul_hi(x[1], low) + x[1] * high + mul_hi(x[2], high);
        column += negative & (w == 0 ? low : w == 1 ? high : 0);
        word sum;
        settle_columns(team, &sum, &column, 1, &upper, &carry);
        if (w < R_WORDS) SET_R(w, sum);
        note_high_bits(&seen, sum, w, R_WORDS);
    }
    return MASK(team_or(team, kinds(&seen)) == BOTH_KINDS);
}
