// The rounding of floats/rounding.cl, by a team.
#include "floats/rounding.cl"

#define DIFFERENT 1
#define ODD 2
#define HIGH FIRST_PAST(0, LOW_WORDS - 1, TEAM)  // the first word of R past the rounds that hold the low words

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

    // The guard word is dropped whole, so every rank reads it. A rank's word w of R is word w + 1 of the window.
    const word guard = WINDOW(0), half_in_guard = BIT_AT(dropped - 1, 0);
    word different = SOURCE(0) & (1u << down) - 1 | guard ^ half_in_guard, odd = 0;
    if (LOWEST > 0) FOR_EACH_WORD(w, lowest) different |= A(w);
    FOR_EACH_WORD(w, LOW_WORDS - 1) {
        different |= (WINDOW(w + 1) & MASK_BELOW(dropped, w + 1)) ^ BIT_AT(dropped - 1, w + 1);
        odd |= WINDOW(w + 1) & BIT_AT(dropped, w + 1);
    }
    const uint seen = team_or(team, (different ? DIFFERENT : 0) | (odd ? ODD : 0));
    const word adds = ADDS_HALF(seen & DIFFERENT, seen & ODD, nudge);

    // Past the fraction, words of all ones pass the carry on.
#define TAKE_ROUND(w, addend, kept)                                                                 \
    {                                                                                               \
        const word sum = (w < FRACTION_WORDS(R) ? WINDOW(w + 1) : ONES) + (addend);                 \
        const word x = sum + team_carry(team, sum < (addend), sum == ONES, &carry) & (kept);        \
        if (w < FRACTION_WORDS(R)) {                                                                \
            SET_R(w, x);                                                                            \
            any |= x;                                                                               \
        }                                                                                           \
    }
    uint carry = (guard & half_in_guard & adds) != 0;
    word any = 0;
    FOR_EACH_ROUND(w, LOW_WORDS - 1) TAKE_ROUND(w, BIT_AT(dropped - 1, w + 1) & adds, ~MASK_BELOW(dropped, w + 1))
    if (carry || lowest + HIGH < 0) {  // which is rare: otherwise the high words are only shifted
        ROLLED FOR_STEPS(base, HIGH, FRACTION_WORDS(R), TEAM) {
            const int w = base + team.rank;
            TAKE_ROUND(w, 0, ONES)
        }
    } else {
        _Pragma("unroll 8") FOR_STEPS(base, HIGH, FRACTION_WORDS(R), TEAM) {
            const int w = base + team.rank;
            if (base + TEAM <= FRACTION_WORDS(R) || w < FRACTION_WORDS(R)) {
                const word x = funnel_by(A(lowest + w + 1), A(lowest + w + 2), down);
                SET_R(w, x);
                any |= x;
            }
        }
    }
    if (IS_RANK_0)
        UNROLL for (int k = 0; k < 2; k++)
            SET_R(R_WORDS - 2 + k, length ? get_integer(HEADER(EXPONENT(length), sign, carry), k) : 0);
    any = team_or(team, any);
    return length ? OUT_OF_RANGE(EXPONENT(length), sign, carry, any) : 0;
}
