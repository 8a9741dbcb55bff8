// Turns the column sums of an unsigned product into R, by the rules of product.cl.
//
// Columns are a word apart and counted from the lowest bit of R, so the dropped ones have negative
// numbers, and column -1 holds the guard. A column's sum is below 2^63.
//
// Sign. With U(X) for the words of X read as unsigned, A B is U(A) U(B), less U(A) at word B_WORDS if B
// is negative, less U(B) at word A_WORDS if A is, plus one at word A_WORDS + B_WORDS if both are. To take
// a number off, its complement is added, with ones without end on both sides, and then one unit of the
// lowest column. An engine that skips columns leaves that unit out with them, so that what is left out
// is never negative.
//
// The engine defines UNSIGNED(X, w): word w + member of X, or zero outside it.

#define A_PLACED (32 * B_WORDS - SHIFT)
#define B_PLACED (32 * A_WORDS - SHIFT)
#define ONE_PLACED (32 * (A_WORDS + B_WORDS) - SHIFT)

// Column base + member of ~U(X) * 2^(placed - LIFT). Up to 24 bits of the shift can be left to the
// column's upper half, which saves a read.
#define LIFT ((A_PLACED & 31) <= 24 ? A_PLACED & 31 : 0)
#define COMPLEMENT(X, base, placed)                                                                 \
    ~(LIFT == ((placed) & 31) ? UNSIGNED(X, (base) - ((placed) >> 5))                               \
      : funnel(UNSIGNED(X, (base) - ((placed) >> 5) - 1), UNSIGNED(X, (base) - ((placed) >> 5)), -(placed) & 31))

// The columns below this one hold the whole signed product, and all of R.
#define COLUMNS_END MAX(R_WORDS, A_WORDS + B_WORDS - SHIFT / 32)

#define OVERFLOWED(seen) MASK(((seen) & BOTH_KINDS) == BOTH_KINDS)
#define UNDECIDED 4
#define ANY_DROPPED 8

typedef struct {
    word a_sign, b_sign;
    word upper;    // half of this member's last column
    uint carry;
    word dropped;  // this member's share of the dropped bits, or of a guard that does not decide
    high_bits high;
} OWN(rounder);

#define FRESH_ROUNDER {SIGN_OF(A), SIGN_OF(B), 0, 0, 0, {0, 0}}

// Each member brings column base + member, in rounds from `first` up. `exact`: none was skipped below that.
INLINE void OWN(take)(crew team, OWN(rounder) *state, R_PLACE r, A_PLACE a, B_PLACE b, int base, wide sum,
                      int first, bool exact) {
    // The tests of `base` alone let the compiler drop what concerns other rounds.
#define IN_ROUND(column) ((column) >= base && (column) < base + TEAM && j == (column))
    const int j = base + (int)team.member;
    add_product(&sum, COMPLEMENT(A, base, A_PLACED), state->b_sign & 1u << LIFT);
    add_product(&sum, COMPLEMENT(B, base, B_PLACED), state->a_sign & 1u << LIFT);
    if (exact && j == first) sum += (wide)((state->a_sign & 1) + (state->b_sign & 1)) << LIFT;
    if (IN_ROUND(ONE_PLACED >> 5)) sum += state->a_sign & state->b_sign & 1u << (ONE_PLACED & 31);
    if (IN_ROUND(-1)) sum += 1u << 31;

    const word x = settle_column(team, sum, &state->upper, &state->carry);
    if (j >= 0 && j < R_WORDS) SET_R(j, x);
    note_high_bits(&state->high, x, j, R_WORDS);
    state->dropped |= !exact ? IN_ROUND(-1) && x + 0x100 < 0x200 : j < 0 ? x : 0;
}

// Returns what the whole team has seen. Unless that is UNDECIDED, R is complete.
INLINE uint OWN(finish)(crew team, OWN(rounder) *state, R_PLACE r, bool exact) {
    const uint seen = team_or(team, kinds(&state->high) | (!state->dropped ? 0 : exact ? ANY_DROPPED : UNDECIDED));
    if (exact && SHIFT > 0) {
        if (LEADER && !(seen & ANY_DROPPED)) SET_R(0, JOIN(get_, R_PLACE)(r, 0) & ~1u);
        team_sync(team);
    }
    return seen;
}
