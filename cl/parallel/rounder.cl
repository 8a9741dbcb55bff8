// Turns the column sums of an unsigned product into R, by the rules of product.cl.
//
// Columns are a word apart and counted from the lowest bit of R, so the dropped ones have negative
// numbers, and column -1 holds the guard. A column's sum is below 2^63.
//
// Sign. With U(X) for the words of X read as unsigned, A B is U(A) U(B), less U(A) at word B_WORDS if B
// is negative, less B at word A_WORDS if A is negative. To take a number off, its complement is added,
// with ones without end on both sides, and then one unit of the lowest column. An engine that skips
// columns leaves that unit out with them: what is left out is then never negative.

#define A_PLACED (32 * B_WORDS - SHIFT)
#define B_PLACED (32 * A_WORDS - SHIFT)

// Column j of ~X * 2^placed. Up to 24 bits of the shift can be left to the column's upper half, which
// saves a read.
#define LIFT ((A_PLACED & 31) <= 24 ? A_PLACED & 31 : 0)
#define COMPLEMENT(X, sign, j, placed) WIDEN(~SHIFTED(X, sign, j, (placed) - LIFT))

// The columns below this one hold the whole signed product, and all of R.
#define COLUMNS_END MAX(R_WORDS, A_WORDS + B_WORDS - SHIFT / 32)

#define UNDECIDED 4
#define ANY_DROPPED 8

typedef struct {
    word a_sign, b_sign;
    word upper;  // of this member's last column
    uint carry;
    uint seen;   // BOTH_KINDS, UNDECIDED and ANY_DROPPED, as far as this member has seen them
} OWN(rounder);

#define FRESH_ROUNDER {SIGN_OF(A), SIGN_OF(B), 0, 0, 0}

// Each member brings column j, in rounds from column `first` up. `exact`: none was skipped below that.
INLINE void OWN(take)(crew team, OWN(rounder) *state, R_PLACE r, A_PLACE a, B_PLACE b, int j, wide sum,
                      int first, bool exact) {
    const uint unit = exact && j == first;
    wide corrections = 0;
    if (state->b_sign) corrections += COMPLEMENT(A, ZERO, j, A_PLACED) + unit;
    if (state->a_sign) corrections += COMPLEMENT(B, state->b_sign, j, B_PLACED) + unit;
    sum += (corrections << LIFT) + (j == -1 ? 1u << 31 : 0);

    const word low = NARROW(sum), upper = NARROW(sum >> 32);
    word x = low + team_rotate(team, team.member == TEAM - 1 ? state->upper : upper);
    x += team_carry(team, x < low, x == ONES, &state->carry);
    state->upper = upper;

    if (j >= 0 && j < R_WORDS) SET_R(j, x);
    state->seen |= kinds_of_high_bits(x, j, R_WORDS);
    if (exact ? j < 0 && x : j == -1 && x + 0x100 < 0x200) state->seen |= exact ? ANY_DROPPED : UNDECIDED;
}

// Returns what the whole team has seen. Unless that is UNDECIDED, R is complete.
INLINE uint OWN(finish)(crew team, OWN(rounder) *state, R_PLACE r, bool exact) {
    const uint seen = team_or(team, state->seen);
    if (exact && SHIFT > 0) {
        if (LEADER && !(seen & ANY_DROPPED)) SET_R(0, JOIN(get_, R_PLACE)(r, 0) & ~1u);
        team_sync(team);
    }
    return seen;
}

#define OVERFLOWED(seen) MASK(((seen) & BOTH_KINDS) == BOTH_KINDS)
