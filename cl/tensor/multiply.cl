// The product of product.cl as a convolution of bytes, on the tensor cores. Returns a mask of overflow.
//
// A tile is 128 neighbouring byte columns, laid out as a 16 x 8 matrix. The entry in row m and column n
// is byte column f(m) + h(n) of the tile, where f = 16 (m % 8) + 2 (m / 8) and h = 4 (n / 2) + n % 2.
// So a rank's four sums are the four bytes of one word, and neighbours have neighbouring words.
//
// One step adds STEP products to each entry: for k in [0, STEP), byte STEP step + f(m) + k of A times
// byte ORIGIN + STEP slide + h(n) - k of B, where slide = PHASES tile - step. The tiles share A's matrices
// of a step, and B's serve the next tile PHASES steps later. Local memory is what limits the speed, so a
// rank has RUN words' worth of neighbouring k, which it gets from RUN + 1 words of each operand.
//
// A square with a CUT has its high words as B, and as A a copy in `work` whose low words are doubled.
//
// A sum holds 33,025 products, and local memory has no room for operands as long as that.

// A round that touches a number at all stays within the zeros around it.
#define UNSIGNED(X, w) ((w) > -32 && (w) < X##_WORDS ? UNSIGNED_##X(w) : 0)
#define UNSIGNED_A(w) JOIN(padded_, A_PLACE)(a, team.rank, w)
#define UNSIGNED_B(w) JOIN(padded_, B_PLACE)(b, team.rank, w)
#define OWNED 1
#define MOST_LIFT 0  // see `settle`
#include "parallel/rounder.cl"

#define UNSEEN_ONE ((uint)get_num_groups(1))
#define RUN 4  // loops over it are written out, since NVIDIA's compiler is slow to unroll many small ones
#define STEP (16 * RUN)
#define PHASES (128 / STEP)

// R starts UP bits below byte column UNIT. Word columns are counted from there, as in rounder.cl.
#define UP (-SHIFT & 7)
#define UNIT ((SHIFT + UP) / 8)
#define ORIGIN(first) (UNIT + 4 * (first))
#define TILES(first) CEIL_DIV(COLUMNS_END - (first), 32)

// The slides and the steps at which neither operand's matrices are all zeros.
#define WHOLE_STEPS(bytes) (((bytes) & -STEP) / STEP)
#define FIRST_SLIDE(first) WHOLE_STEPS(((first) == FIRST ? 4 * CUT : 0) + STEP - 14 - ORIGIN(first))
#define LAST_SLIDE(first) WHOLE_STEPS(4 * B_WORDS + STEP - 2 - ORIGIN(first))
#define FIRST_STEP(first, tile) MAX(-PHASES, PHASES * (tile) - LAST_SLIDE(first))
#define LAST_OF_A ((4 * A_WORDS - 1) / STEP)
#define LAST_STEP(first, tile) MIN(LAST_OF_A, PHASES * (tile) - FIRST_SLIDE(first))

// These are enumerators, since macros within macros would expand to enough text to double the time of the parser.
#define LOWEST OWN(lowest)
#define FIRST OWN(first)
#define STRAIGHT OWN(straight)
#define PASSES OWN(passes)
#define PASS_TILES OWN(pass_tiles)
#define SLIDES OWN(slides)
#define STRETCHES OWN(stretches)
#define OTHER_STEPS OWN(other_steps)
enum {
    LOWEST = -CEIL_DIV(UNIT, 4),
    // What lies below word column -3 sums to less than two units of column -2. With one more, the high half of
    // a number that is a whole number of tiles long takes a step less.
    FIRST = MAX(LOWEST, CUT ? -4 : -3),
    // A tile takes eight registers. One pass can sum 25 tiles, and each of several 17. Straight code is fastest,
    // but grows with the tiles times the width. So past the host's STRAIGHT_CODE there is a loop over passes of up
    // to LOOPED_TILES, with another inside it over the steps that all tiles take.
    STRAIGHT = TILES(FIRST) <= 51 && TILES(FIRST) * MAX(A_WORDS, B_WORDS) <= STRAIGHT_CODE,
    PASSES = CEIL_DIV(TILES(FIRST), !STRAIGHT ? LOOPED_TILES : TILES(FIRST) <= 25 ? 25 : 17),
    PASS_TILES = CEIL_DIV(TILES(FIRST), PASSES),
    // See `sum_phase`.
    SLIDES = LAST_SLIDE(FIRST) - FIRST_SLIDE(FIRST) + 1,
    STRETCHES = STRAIGHT ? 0 : MAX(0, SLIDES / PHASES / PASS_TILES - 1),
    OTHER_STEPS = MIN(CEIL_DIV(SLIDES, PHASES) + PASS_TILES - 1 - STRETCHES * PASS_TILES,
                      (LAST_OF_A + LAST_SLIDE(FIRST)) / PHASES + 1),
};

// Half of A's words serve as they are. The assembler would copy such a word from its load again and again.
// So it is multiplied by a one that the assembler cannot see, which also spares the busier unit for shifts.
INLINE void OWN(a_matrices)(team_t team, uint4 *x, A_PLACE a, int step) {
    const int mine = team.rank / 4 * 4 + team.rank % 4 * RUN;
    const uint4 w = JOIN(padded_four_, A_PLACE)(a, mine, 4 * RUN * step);
    const uint last = JOIN(padded_, A_PLACE)(a, mine, 4 * RUN * step + RUN);
    x[0] = (uint4)(w.s0 * UNSEEN_ONE, funnel(w.s0, w.s1, 16), w.s1 * UNSEEN_ONE, funnel(w.s1, w.s2, 16));
    x[1] = (uint4)(w.s2 * UNSEEN_ONE, funnel(w.s2, w.s3, 16), w.s3 * UNSEEN_ONE, funnel(w.s3, last, 16));
}

INLINE void OWN(b_matrices)(team_t team, uint2 *y, B_PLACE b, int first, int slide) {
    const uint n = team.rank / 4, top = (ORIGIN(first) & 3) + n / 2 * 4 + n % 2;
    const uint downward = 0x1234 + 0x1111 * (top % 4);
    const int mine = top / 4 + (3 - team.rank % 4) * RUN;
#define OF_B(k) JOIN(padded_, B_PLACE)(b, mine, (ORIGIN(first) >> 2) + 4 * RUN * slide - 3 * RUN - k)
    const uint w0 = OF_B(0), w1 = OF_B(1), w2 = OF_B(2), w3 = OF_B(3), w4 = OF_B(4);
    y[0] = (uint2)(permute(w1, w0, downward), permute(w2, w1, downward));
    y[1] = (uint2)(permute(w3, w2, downward), permute(w4, w3, downward));
}

// Takes a step for sums[t], which is tile `low + t`, and whose matrices of B are window[t]. The first tile
// is at `slide`. `inside` says that all the tiles meet B; otherwise `slide` is a constant.
INLINE void OWN(step)(team_t team, uint (*sums)[4], uint2 (*window)[RUN / 2], A_PLACE a, B_PLACE b, int low,
                      int slide, bool inside) {
#define MEETS_B(slide) (inside || ((slide) >= FIRST_SLIDE(FIRST) && (slide) <= LAST_SLIDE(FIRST)))
    const int step = PHASES * low - slide;
    UNROLL for (int t = PASS_TILES - 1; t > 0; t--) window[t][0] = window[t - 1][0], window[t][1] = window[t - 1][1];
    if (step < -PHASES * PASS_TILES || step > LAST_OF_A) return;
    if (MEETS_B(slide)) OWN(b_matrices)(team, window[0], b, FIRST, slide);
    if (step < -PHASES) return;
    uint4 x[RUN / 2];
    OWN(a_matrices)(team, x, a, step);
    UNROLL for (int i = 0; i < 2 * PASS_TILES; i++) {
        const int k = i >= PASS_TILES, t = i - k * PASS_TILES;
        if (MEETS_B(slide + PHASES * t)) matrix_multiply_add(team, sums[t], x[k], window[t][k]);
    }
}

// Takes every PHASES-th step. The tiles come to meet B one by one, all meet it for some STRETCHES of
// PASS_TILES steps, after each of which the window is back in its registers, and then they leave it.
INLINE void OWN(sum_phase)(team_t team, uint (*sums)[4], A_PLACE a, B_PLACE b, int low, int phase) {
#define TAKE_STEP(i, inside) OWN(step)(team, sums, window, a, b, low, LAST_SLIDE(FIRST) - phase - PHASES * (i), inside)
    uint2 window[PASS_TILES][RUN / 2];
    UNROLL for (int i = 0; i < MIN(PASS_TILES, OTHER_STEPS); i++) TAKE_STEP(i, false);
    ROLLED for (int stretch = 1; stretch <= STRETCHES; stretch++)
        UNROLL for (int i = 0; i < PASS_TILES; i++) TAKE_STEP(stretch * PASS_TILES + i, true);
    UNROLL for (int i = PASS_TILES; i < OTHER_STEPS; i++) TAKE_STEP(STRETCHES * PASS_TILES + i, false);
}

// settle_columns for a pass. The upper half of a column is small, so adding it to the next seldom carries, and one vote
// shows whether any did. At the top of a product the signs cancel, and carries are common.
INLINE void OWN(settle)(team_t team, OWN(rounder) *state, word *x, const wide *columns, int low) {
#define AT_THE_TOP(t) (STRAIGHT && FIRST + 32 * (low + t + 1) > A_WORDS + B_WORDS - SHIFT / 32 - 3)
#define CARRY_THROUGH(t) \
    x[t] += team_carry(team, x[t] < rising[t] * (AT_THE_TOP(t) ? 1 : UNSEEN_ONE), x[t] == ONES, &state->carry)
#define FOR_EACH_TILE(t) UNROLL for (int t = 0; t < PASS_TILES; t++) if (!STRAIGHT || low + t < TILES(FIRST))
    word rising[PASS_TILES];
    bool carries = state->carry;
    FOR_EACH_TILE(t) {
        rising[t] = rising_half(team, columns[t], &state->upper), x[t] = NARROW(columns[t]) + rising[t];
        carries |= !AT_THE_TOP(t) && x[t] < rising[t];
    }
    if (team_vote(team, carries)) FOR_EACH_TILE(t) if (!AT_THE_TOP(t)) CARRY_THROUGH(t);
    FOR_EACH_TILE(t) if (AT_THE_TOP(t)) CARRY_THROUGH(t);
}

// Sums the tiles from `low` on, and hands them to the rounder. `left` is what stands for A in the matrices.
INLINE void OWN(pass)(team_t team, OWN(rounder) *state, R_PLACE r, A_PLACE a, A_PLACE left, B_PLACE b, int low) {
    uint sums[PASS_TILES][4] = {{0}};
    WITHOUT_LOW_WORDS(a, 32,
        UNROLL for (int phase = 0; phase < PHASES; phase++) OWN(sum_phase)(team, sums, left, b, low, phase))
    if (CUT) team_sync(team);
    wide columns[PASS_TILES];
    UNROLL for (int t = 0; t < PASS_TILES; t++)
        columns[t] = word_column(sums[t][0], sums[t][1], sums[t][2], sums[t][3]) << UP;
    OWN(complete)(team, state, a, b, columns, PASS_TILES, FIRST + 32 * low, 32, FIRST, FIRST == LOWEST);
    word x[PASS_TILES];
    OWN(settle)(team, state, x, columns, low);
    UNROLL for (int t = 0; t < PASS_TILES; t++)
        if (low + t < TILES(FIRST)) OWN(take)(team, state, r, x + t, FIRST + 32 * (low + t), FIRST == LOWEST);
}

// The whole product, with no column skipped. This is rare, so it goes one tile at a time.
INLINE uint OWN(repair)(team_t team, R_PLACE r, A_PLACE a, B_PLACE b) {
    OWN(rounder) state = FRESH_ROUNDER;
    ROLLED for (int tile = 0; tile < TILES(LOWEST); tile++) {
        uint sums[4] = {0, 0, 0, 0};
        ROLLED for (int step = FIRST_STEP(LOWEST, tile); step <= LAST_STEP(LOWEST, tile); step++) {
            uint4 x[RUN / 2];
            uint2 y[RUN / 2];
            OWN(a_matrices)(team, x, a, step);
            OWN(b_matrices)(team, y, b, LOWEST, PHASES * tile - step);
            UNROLL for (int k = 0; k < RUN / 2; k++) matrix_multiply_add(team, sums, x[k], y[k]);
        }
        wide column = word_column(sums[0], sums[1], sums[2], sums[3]) << UP;
        OWN(round)(team, &state, r, a, b, &column, LOWEST + 32 * tile, LOWEST, true);
    }
    return OWN(finish)(team, &state, r, true);
}

#if CUT
PRIMITIVE word NAME(team_t team, R_PLACE r, A_PLACE a, B_PLACE b, slot work) {
    const slot left = work + 32;
    clear_around_slot(team, left, A_WORDS, 32, 28 + 4 * RUN);
    _Pragma("unroll 8") for (int base = 0, w = team.rank; base != FIRST_PAST(0, A_WORDS, 32); base += 32, w += 32)
        if (w < A_WORDS) left[w] = base < CUT && w < CUT ? funnel(w ? a[w - 1] : 0, a[w], 31) : a[w];
#else
PRIMITIVE word NAME(team_t team, R_PLACE r, A_PLACE a, B_PLACE b) {
    const A_PLACE left = a;
    JOIN(clear_around_, B_PLACE)(team, b, B_WORDS, 32, 32);
#endif
    JOIN(clear_around_, A_PLACE)(team, a, A_WORDS, 32, 28 + 4 * RUN);
    team_sync(team);
    if (RARE) return OVERFLOWED(OWN(repair)(team, r, a, b));
    OWN(rounder) state = FRESH_ROUNDER;
    if (STRAIGHT) {
        OWN(pass)(team, &state, r, a, left, b, 0);
        if (PASSES > 1) OWN(pass)(team, &state, r, a, left, b, PASS_TILES);
        if (PASSES > 2) OWN(pass)(team, &state, r, a, left, b, 2 * PASS_TILES);
    } else {
        ROLLED for (int pass = 0; pass < PASSES; pass++) OWN(pass)(team, &state, r, a, left, b, pass * PASS_TILES);
    }
    uint seen = OWN(finish)(team, &state, r, FIRST == LOWEST);
    if (FIRST != LOWEST && seen & UNDECIDED) seen = OWN(repair)(team, r, a, b);
    return OVERFLOWED(seen);
}
