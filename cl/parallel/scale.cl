// The product of serial/scale.cl. Returns a mask of overflow.

#define SPAN MAX(R_WORDS, A_WORDS + 2)
#define OWNED MIN(MOST_OWNED, CEIL_DIV(SPAN, TEAM) | 1)  // odd, which avoids bank conflicts

PRIMITIVE word NAME(team_t team, R_PLACE r, A_PLACE a, integer factor) {
    const word a_sign = SIGN_OF(A);
    uint carry = 0, upper = 0;
    high_bits seen = {0, 0};
    FOR_EACH_ROUND(run, CEIL_DIV(SPAN, OWNED)) {
#define FOR_EACH_OWNED UNROLL for (int k = 0, w = OWNED * run; k < OWNED; k++, w++)
        word x[OWNED + 2], sums[OWNED];  // x goes from the top down
        wide columns[OWNED];
        UNROLL for (int k = 0; k < OWNED + 2; k++) x[k] = EXTENDED(A, a_sign, OWNED * run + OWNED - 1 - k);
        FOR_EACH_OWNED columns[k] = scaled_column(x + OWNED - 1 - k, w, factor);
        settle_columns(team, sums, columns, OWNED, &upper, &carry);
        FOR_EACH_OWNED {
            if (w < R_WORDS) SET_R(w, sums[k]);
            note_high_bits(&seen, sums[k], w, R_WORDS);
        }
    }
    return MASK(team_or(team, kinds(&seen)) == BOTH_KINDS);
}
