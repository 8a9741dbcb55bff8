// The sum of products of serial/combine.cl, by a team. The numbers are read times 16, so the result starts at word 2.
// Each product has the columns of scale.cl, and so their sum is less than 2^37.

#define ADD_COLUMN(X, sign, factor)                                                                 \
    {                                                                                               \
        const word negative = get_integer(factor, 2), low = NARROW(abs(factor)), high = NARROW(abs(factor) >> 32); \
        word words[3];                                                                              \
        UNROLL for (int k = 0; k < 3; k++) words[k] = w < k ? 0 : SHIFTED(X, sign, w - k, 4) ^ negative; \
        column += WIDEN(words[0] * low) + mul_hi(words[1], low) + words[1] * high + mul_hi(words[2], high); \
        column += negative & (w == 0 ? low : w == 1 ? high : 0);                                    \
    }

PRIMITIVE void NAME(team_t team, R_PLACE r, A_PLACE a, B_PLACE b, C_PLACE c, integer x, integer y, integer z) {
    const word a_sign = SIGN_OF(A), b_sign = SIGN_OF(B), c_sign = SIGN_OF(C);
    uint carry = 0, upper = 0;
    FOR_EACH_ROUND(w, R_WORDS + 2) {
        wide column = 0;
        ADD_COLUMN(A, a_sign, x)
        ADD_COLUMN(B, b_sign, y)
        if (PRODUCTS > 2) ADD_COLUMN(C, c_sign, z)
        word sum;
        settle_columns(team, &sum, &column, 1, &upper, &carry);
        if (w >= 2 && w < R_WORDS + 2) SET_R(w - 2, sum);
    }
    team_sync(team);
}
