// The rounding of floats/rounding.cl, by a team. Every rank rounds the low words.
#include "floats/rounding.cl"

PRIMITIVE word NAME(team_t team, R_PLACE r, A_PLACE a, integer scale, integer precision, integer nudge) {
#define WINDOW(j) FUNNEL(EXTENDED(A, sign, lowest + (j)), EXTENDED(A, sign, lowest + (j) + 1), down)
    const word sign = SIGN_OF(A);
    word top = A(A_WORDS - 1) ^ sign, length = 32 * A_WORDS + 1 - clz(top);
    if (!top) {
        length = sign & 1;
        FOR_EACH_WORD(w, A_WORDS) if (A(w) != sign) length = 32 * w + 33 - clz(A(w) ^ sign);
        length = team_max(team, length);
    }
    const word down = (length + 30) % 32;
    const int lowest = LOWEST - A_WORDS + (length + 30) / 32;
    word lost = EXTENDED(A, sign, lowest) & (1u << down) - 1, x[LOW_WORDS], any = 0;
    if (LOWEST > 0) {
        FOR_EACH_WORD(w, lowest) lost |= A(w);
        lost = team_or(team, lost);
    }
    UNROLL for (int j = 0; j < LOW_WORDS; j++) x[j] = WINDOW(j);
    uint carry = OWN(round)(x, lost, precision, nudge);
    UNROLL for (int j = 1; j < LOW_WORDS; j++) {
        if (IS_RANK_0) SET_R(j - 1, x[j]);
        any |= x[j];
    }
    // Past the fraction, words of all ones pass the carry on.
    FOR_EACH_ROUND(w, FRACTION_WORDS(R) + 1 - LOW_WORDS) {
        const bool inside = LOW_WORDS + w <= FRACTION_WORDS(R);
        word sum = inside ? WINDOW(LOW_WORDS + w) : ONES;
        if (carry) sum += team_carry(team, false, sum == ONES, &carry);
        if (inside) SET_R(LOW_WORDS + w - 1, sum), any |= sum;
    }
    if (IS_RANK_0)
        UNROLL for (int k = 0; k < 2; k++)
            SET_R(R_WORDS - 2 + k, length ? get_integer(HEADER(EXPONENT(length), sign, carry), k) : 0);
    any = team_or(team, any);
    return length ? OUT_OF_RANGE(EXPONENT(length), sign, carry, any) : 0;
}
