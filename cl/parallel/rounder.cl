// Turns the column sums of an unsigned product into R, by the rules of product.cl.
//
// Columns are a word apart and counted from the lowest bit of R, so the dropped ones have negative
// numbers, and column -1 holds the guard. A column's sum is below 2^63.
//
// Sign. With U(X) for the words of X read as unsigned, A B is U(A) U(B), less U(A) at word B_WORDS if B
// is negative, less U(B) at word A_WORDS if A is, plus one at word A_WORDS + B_WORDS if both are. To take
// a number off, its complement is added, with ones without end on both sides, and then one unit of the
// lowest column. An engine that skips columns leaves that unit out with them.
//
// Squares. Split U(A) into the CUT words of `low`, and the rest, `high`. Its square is high (high + 2 low) + low^2,
// and CUT is so small that the last term is less than a unit of the guard. So an engine may multiply just `high`
// by A with its low words doubled. The bit that leaves those words owes `high` at word CUT, and is paid here with
// all of U(A). That is too much by less than low^2 can be, and the guard covers an error of either sign.
//
// The engine defines:
//   OWNED            the neighbouring columns that a rank has in a round
//   UNSIGNED(X, w)   word w + OWNED rank of X, or zero outside it
//   MOST_LIFT        see LIFT below; 24 or less
//   CUT              as above, if it splits this square
//   IN_FOURS         if all rounds start at a multiple of four, so that R can be written four words at a time

#define ROUND (OWNED * TEAM)
#define A_PLACED (32 * B_WORDS - SHIFT)
#define B_PLACED (32 * A_WORDS - SHIFT)
#define ONE_PLACED (32 * (A_WORDS + B_WORDS) - SHIFT)

// Column c + OWNED rank of U(X) * 2^(placed - LIFT). Some of the shift can be left to the column's upper half,
// which saves a read.
#define LIFT ((A_PLACED & 31) <= MOST_LIFT ? A_PLACED & 31 : 0)
#define PLACED(X, c, placed)                                                                        \
    (LIFT == ((placed) & 31) ? UNSIGNED(X, (c) - ((placed) >> 5))                                   \
     : funnel(UNSIGNED(X, (c) - ((placed) >> 5) - 1), UNSIGNED(X, (c) - ((placed) >> 5)), -(placed) & 31))

// The columns below this one hold all of R, and unless that wraps the whole signed product.
#define COLUMNS_END MAX(R_WORDS, WRAPS ? 0 : A_WORDS + B_WORDS - SHIFT / 32)

// Where the first rank has column c, these say whether this one's is `column`, and whether it is that or higher.
// The tests of c alone let the compiler drop what concerns other rounds.
#define IS_AT(column) ((column) >= c && (column) < c + ROUND && c + OWNED * (int)team.rank == (column))
#define IS_FROM(column)                                                                             \
    ((column) <= c || ((column) < c + ROUND && team.rank >= CEIL_DIV((uint)((column) - c), OWNED)))

#define OVERFLOWED(seen) MASK(((seen) & BOTH_KINDS) == BOTH_KINDS)
#define UNDECIDED 4
#define ANY_DROPPED 8

typedef struct {
    word a_sign, b_sign;
    word upper;    // half of this rank's last column
    uint carry;
    word dropped;  // this rank's share of the dropped bits, or of a guard that does not decide
    high_bits high;
} OWN(rounder);

#define FRESH_ROUNDER {SIGN_OF(A), SIGN_OF(B), 0, 0, 0, {0, 0}}

// Adds the terms above, and half an ulp, to `count` of this rank's columns. For the first rank they start at
// `base` and lie `apart`. The product's columns start at `first`. `exact`: nothing of it was skipped.
INLINE void OWN(complete)(team_t team, const OWN(rounder) *state, A_PLACE a, B_PLACE b, wide *columns, int count,
                          int base, int apart, int first, bool exact) {
#define FOR_EACH_COLUMN UNROLL for (int k = 0, c = base; k < count; k++, c += apart)
    if (state->b_sign) FOR_EACH_COLUMN add_product(columns + k, ~PLACED(A, c, A_PLACED), 1u << LIFT);
    if (state->a_sign) FOR_EACH_COLUMN add_product(columns + k, ~PLACED(B, c, B_PLACED), 1u << LIFT);
#if CUT
    if (!exact && SIGN(A(CUT - 1)))
        FOR_EACH_COLUMN add_product(columns + k, PLACED(A, c, 32 * CUT - SHIFT), 1u << LIFT);
#endif
    FOR_EACH_COLUMN {
        if (exact && IS_AT(first)) columns[k] += (wide)((state->a_sign & 1) + (state->b_sign & 1)) << LIFT;
        if (IS_AT(ONE_PLACED >> 5)) columns[k] += state->a_sign & state->b_sign & 1u << (ONE_PLACED & 31);
        if (IS_AT(-1)) columns[k] += 1u << 31;
    }
}

// Takes the words that the completed columns of a round have settled into. The round starts at `base`.
INLINE void OWN(take)(team_t team, OWN(rounder) *state, R_PLACE r, const word *x, int base, bool exact) {
#define FOR_EACH_OWNED(step) UNROLL for (int k = 0, c = base; k < OWNED; k += step, c += step)
    const int mine = OWNED * team.rank;
#if IN_FOURS
    FOR_EACH_OWNED(4) if (IS_FROM(0) && !IS_FROM(R_WORDS)) JOIN(put_four_, R_PLACE)(r, mine + c, vload4(0, x + k));
#else
    FOR_EACH_OWNED(1) if (IS_FROM(0) && !IS_FROM(R_WORDS)) SET_R(mine + c, x[k]);
#endif
    if (!WRAPS && base + ROUND >= R_WORDS)
        FOR_EACH_OWNED(1) note_bits(&state->high, x[k], IS_FROM(R_WORDS) ? ONES : IS_AT(R_WORDS - 1) ? 1u << 31 : 0);
    if (base < 0)
        FOR_EACH_OWNED(1) state->dropped |= !exact ? IS_AT(-1) && x[k] + 0x100 < 0x200 : IS_FROM(0) ? 0 : x[k];
}

// Completes one round of columns, resolves their carries and takes the words.
INLINE void OWN(round)(team_t team, OWN(rounder) *state, R_PLACE r, A_PLACE a, B_PLACE b, wide *columns, int base,
                       int first, bool exact) {
    OWN(complete)(team, state, a, b, columns, OWNED, base, 1, first, exact);
    word x[OWNED];
    settle_columns(team, x, columns, OWNED, &state->upper, &state->carry);
    OWN(take)(team, state, r, x, base, exact);
}

// Returns what the whole team has seen. Unless that is UNDECIDED, R is complete.
INLINE uint OWN(finish)(team_t team, OWN(rounder) *state, R_PLACE r, bool exact) {
    const uint seen = team_or(team, kinds(&state->high) | (!state->dropped ? 0 : exact ? ANY_DROPPED : UNDECIDED));
    if (exact && SHIFT > 0) {
        if (IS_RANK_0 && !(seen & ANY_DROPPED)) SET_R(0, JOIN(get_, R_PLACE)(r, 0) & ~1u);
        team_sync(team);
    }
    return seen;
}
