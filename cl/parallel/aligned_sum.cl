// The sum of floats/aligning.cl, by a team.
#include "floats/aligning.cl"

#define OWNED MIN(MOST_OWNED, CEIL_DIV(R_WORDS, TEAM) | 1)  // odd, which avoids bank conflicts

PRIMITIVE integer NAME(team_t team, R_PLACE r, A_PLACE a, B_PLACE b) {
    PREPARE_SUM
    word lost = 0;
    FOR_EACH_WORD(w, min(FRACTION_WORDS(A) + 1, (int)gap / 32 - 1)) lost |= LOST(w);
    lost = team_or(team, lost) != 0;
    uint carry = SUBTRACT;
    FOR_EACH_ROUND(run, CEIL_DIV(R_WORDS, OWNED)) {
#define FOR_EACH_OWNED UNROLL for (int k = 0, w = OWNED * run; k < OWNED; k++, w++)
        const int words = gap / 32;
        word sums[OWNED], rising = 0, all = ONES, large = LARGE(OWNED * run - 2), small = SMALL(OWNED * run - 2 + words);
        FOR_EACH_OWNED {
            const word above = LARGE(w - 1), next = SMALL(w - 1 + words);
            const word x = funnel(large, above, 4), y = funnel_by(small, next, gap % 32) | (w ? 0 : lost);
            const wide sum = WIDEN(x ^ large_flip) + (y ^ small_flip) + rising;
            all &= sums[k] = NARROW(sum), rising = NARROW(sum >> 32), large = above, small = next;
        }
        add_carry(sums, OWNED, team_carry(team, rising, all == ONES, &carry));
        FOR_EACH_OWNED if (w < R_WORDS) SET_R(w, sums[k]);
    }
    team_sync(team);
    return larger_exponent;
}
