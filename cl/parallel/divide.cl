// The division of long_division.cl, in which each digit waits for the remainder that the one before leaves.
//
// With a short divisor, each of SHARERS ranks takes a PIECE of the quotient even so. The remainder that it starts
// from is what lies above that piece, modulo |B|. So each rank first finds the remainder of its own piece of X.
// Neighbouring stretches are then joined, which doubles their length each time: the upper one's remainder counts
// `power` times, which is 2^32 to the length of the lower one, modulo |B|. Otherwise one rank does it all.
#include "long_division.cl"

#define SHARERS (R_WORDS < 3072 ? MIN(TEAM, 32) : TEAM)
#if B_WORDS > 3 || R_WORDS < 96 || SHARERS == 1
PRIMITIVE void NAME(team_t team, R_PLACE r, S_PLACE s, A_PLACE a, B_PLACE b, integer count) {
    if (IS_RANK_0) OWN(divide)(r, s, a, b, count);
    team_sync(team);
}
#else
#define PIECE (CEIL_DIV(R_WORDS, SHARERS) | 1)  // odd, which avoids bank conflicts
#define PIECES CEIL_DIV(R_WORDS, PIECE)

// sum = (u v + sum) mod |B|, for three numbers below |B|. That is less than |B|^2, so its upper half is a remainder.
INLINE void OWN(multiply_add)(word *sum, const word *u, const word *v, const word *minus, word positive,
                wide reciprocal) {
    word whole[6] = {sum[0], sum[1], sum[2]}, *const rest = whole + 3, digit;
    UNROLL for (int i = 0; i < 3; i++) {
        wide column = 0;
        UNROLL for (int k = 0; k < 3; k++) {
            column += whole[i + k], add_product(&column, u[i], v[k]);
            whole[i + k] = NARROW(column), column >>= 32;
        }
        whole[i + 3] = NARROW(column);
    }
    UNROLL for (int w = 2; w >= 0; w--) BRING_DOWN(digit, whole[w])
    OVER_DIVISOR sum[w] = rest[w];
}

// Each rank that has a piece gets the remainder of the one `distance` above, if there is one. They pass through R.
INLINE bool OWN(from_above)(team_t team, R_PLACE r, word *theirs, const word *mine, int words, int distance) {
    const bool gets = team.rank + distance < PIECES;
    if (team.rank < PIECES) UNROLL for (int w = 0; w < words; w++) SET_R(words * team.rank + w, mine[w]);
    team_sync(team);
    if (gets) UNROLL for (int w = 0; w < words; w++) theirs[w] = JOIN(get_, R_PLACE)(r, words * (team.rank + distance) + w);
    team_sync(team);
    return gets;
}

#include "parallel/divide_by_word.cl"

PRIMITIVE void NAME(team_t team, R_PLACE r, S_PLACE s, A_PLACE a, B_PLACE b, integer count) {
    if (!(B(0) | B(1))) {
        OWN(by_word)(team, r, s, a, B(2), count);
        return;
    }
    PREPARE_DIVISION
    const int bottom = PIECE * team.rank, top = min(bottom + PIECE, R_WORDS);
    word own[3] = {0}, power[3] = {1}, digit;
    if (team.rank == PIECES - 1) OVER_DIVISOR own[w] = rest[w];
    if (team.rank < PIECES) {
        word *rest = own;
        FETCH(lower, top - 1)
        ROLLED for (int j = top - 1; j >= bottom; j--) {
            NEXT_WORD(x, j)
            BRING_DOWN(digit, x)
        }
        rest = power;
        ROLLED for (int j = 0; j < PIECE; j++) BRING_DOWN(digit, ZERO)
    }
    ROLLED for (int distance = 1; distance < PIECES - 1; distance *= 2) {
        word above[3], square[3] = {0};
        if (OWN(from_above)(team, r, above, own, 3, distance)) {
            OWN(multiply_add)(own, above, power, minus, positive, reciprocal);
            OWN(multiply_add)(square, power, power, minus, positive, reciprocal);
            OVER_DIVISOR power[w] = square[w];
        }
    }
    OWN(from_above)(team, r, rest, own, 3, 1);
    FETCH(lower, top - 1)
    ROLLED for (int j = top - 1; j >= bottom; j--) {
        NEXT_WORD(x, j)
        BRING_DOWN(digit, x)
        SET_R(j, digit ^ ~positive);
    }
    if (IS_RANK_0) OVER_DIVISOR JOIN(put_, S_PLACE)(s, w, rest[w]);
    team_sync(team);
}
#endif
