// The rounding of floats/rounding.cl, by a team.
#include "floats/rounding.cl"

#define DIFFERENT 1
#define ODD 2

PRIMITIVE word NAME(team_t team, R_PLACE r, A_PLACE a, integer scale, integer precision, integer nudge) {
    const word sign = SIGN_OF(A), dropped = DROPPED(FRACTION_WORDS(R), precision);
    word top = A(A_WORDS - 1) ^ sign, length = 32 * A_WORDS + 1 - clz(top);
    if (!top) {
        length = sign & 1;
        FOR_EACH_WORD(w, A_WORDS) if (A(w) != sign) length = 32 * w + 33 - clz(A(w) ^ sign);
        length = team_max(team, length);
    }
    const word down = (length + 30) % 32;
    const int lowest = LOWEST - A_WORDS + (length + 30) / 32;
    // The window ends at the leading bit, so it passes only the low end of A.
#define SOURCE(j) (A(max(lowest + (j), 0)) & MASK(lowest + (j) >= 0))
#define WINDOW(j) funnel_by(SOURCE(j), SOURCE((j) + 1), down)

    word different = SOURCE(0) & (1u << down) - 1, odd = 0;
    if (LOWEST > 0) FOR_EACH_WORD(w, lowest) different |= A(w);
    FOR_EACH_WORD(j, LOW_WORDS)
        different |= (WINDOW(j) & MASK_BELOW(dropped, j)) ^ BIT_AT(dropped - 1, j), odd |= WINDOW(j) & BIT_AT(dropped, j);
    const uint seen = team_or(team, (different ? DIFFERENT : 0) | (odd ? ODD : 0));
    const word adds = ADDS_HALF(seen & DIFFERENT, seen & ODD, nudge);

    // Past the fraction, words of all ones pass the carry on.
    uint carry = 0;
    word any = 0;
    FOR_EACH_ROUND(j, FRACTION_WORDS(R) + 1) {
        const bool inside = j <= FRACTION_WORDS(R), low = base < LOW_WORDS;
        const word addend = low ? BIT_AT(dropped - 1, j) & adds : 0;
        word sum = (inside ? WINDOW(j) : ONES) + addend;
        if (low || carry) sum += team_carry(team, sum < addend, sum == ONES, &carry);
        if (low) sum &= ~MASK_BELOW(dropped, j);
        if (inside && j > 0) SET_R(j - 1, sum), any |= sum;
    }
    if (IS_RANK_0)
        UNROLL for (int k = 0; k < 2; k++)
            SET_R(R_WORDS - 2 + k, length ? get_integer(HEADER(EXPONENT(length), sign, carry), k) : 0);
    any = team_or(team, any);
    return length ? OUT_OF_RANGE(EXPONENT(length), sign, carry, any) : 0;
}
