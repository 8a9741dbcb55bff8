// The shared division of divide.cl, for a B whose two low words are zero, as that of `a / 7` is. The two low words of X
// are then those of the remainder, and the others are divided by one word, `d`, in [2^30, 2^31].

// Divides n < 2^32 d. `inverse` is less than 2 below 2^64 / d, and n is below 2^63, so the guess is at most 1 too low.
INLINE word OWN(word_step)(wide n, word d, wide inverse, word *digit) {
    const word guess = NARROW(mul_hi(n, inverse)), rest = NARROW(n) - guess * d;
    *digit = guess + (rest >= d);
    return min(rest, rest - d);
}

INLINE void OWN(by_word)(team_t team, R_PLACE r, S_PLACE s, A_PLACE a, word top_of_b, integer count) {
#define WORD_STEP(n) OWN(word_step)(n, d, inverse, &digit)
#define OF_X(j) EXTENDED(A, a_sign, (j) + A_WORDS - (int)(raised / 32))
#define JOINED(high, low) NARROW(upsample(high, low) << raised % 32 >> 32)
// The last piece reaches above the quotient. The words there give digits that are all sign, which are not kept.
#define FOR_EACH_OF_PIECE(j)                                                                        \
    lower = OF_X(bottom + PIECE + 1);                                                               \
    _Pragma("unroll 8") for (int k = PIECE, j = bottom + PIECE - 1; k; k--, j--)
#define NEXT_OF_X(j) (upper = lower, lower = OF_X((j) + 1), JOINED(upper, lower))
    const word a_sign = SIGN_OF(A), d = max(abs((int)top_of_b), 1u << 30);
    // A float gives the inverse from below to 19 bits. One step of Newton's method leaves under 1/16, and its floor.
    const wide rough = (wide)(0x1.ffffep63f / d), inverse = rough + mul_hi(0 - rough * d, rough);
    const uint raised = RAISED(count, R_WORDS + 3);
    const int bottom = PIECE * min(team.rank, PIECES - 1u), last = PIECES * PIECE + 2;
    word digit, upper, lower, power = 1, first = JOINED(OF_X(last), OF_X(last - 1));
    first = team.rank == PIECES - 1 ? first + (d & a_sign) : 0;

    word own = first;
    FOR_EACH_OF_PIECE(j) own = WORD_STEP(upsample(own, NEXT_OF_X(j))), power = WORD_STEP(upsample(power, 0u));
    UNROLL for (int distance = 1; distance < PIECES - 1; distance *= 2) {
        word above = 0;
        OWN(from_above)(team, r, &above, &own, 1, distance);
        own = WORD_STEP(WIDEN(above) * power + own), power = WORD_STEP(WIDEN(power) * power);
    }
    word rest = first;
    OWN(from_above)(team, r, &rest, &own, 1, 1);
    FOR_EACH_OF_PIECE(j) {
        rest = WORD_STEP(upsample(rest, NEXT_OF_X(j)));
        if (j < R_WORDS && team.rank < PIECES) SET_R(j, digit ^ SIGN(top_of_b));
    }
    if (IS_RANK_0) {
        UNROLL for (int w = 0; w < 2; w++) JOIN(put_, S_PLACE)(s, w, JOINED(OF_X(w), OF_X(w - 1)));
        JOIN(put_, S_PLACE)(s, 2, rest);
    }
    team_sync(team);
}
