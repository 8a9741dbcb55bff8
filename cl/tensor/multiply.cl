// The product of product.cl as a convolution of bytes, on the tensor cores. Returns a mask of overflow.
// Template: MOST_TILES, the tiles that are summed at once.
//
// A tile is 128 neighbouring byte columns, laid out as a 16 x 8 matrix. The entry in row m and column n
// is byte column f(m) + h(n) of the tile, where f = 16 (m % 8) + 2 (m / 8) and h = 4 (n / 2) + n % 2.
// So a member's four sums are the four bytes of one word, and neighbours have neighbouring words.
//
// One step adds 32 products to each entry: for k in [0, 32), byte 32 step + f(m) + k of A times byte
// ORIGIN + 32 slide + h(n) - k of B, where slide = 4 tile - step. The tiles share A's matrix of a step,
// and B's matrix serves the next tile four steps later. A sum holds 33,025 products, and local memory
// has no room for operands as long as that.
#include "parallel/rounder.cl"

// R starts UP bits below byte column UNIT. Word columns are counted from there, as in rounder.cl.
#define UP (-SHIFT & 7)
#define UNIT ((SHIFT + UP) / 8)
#define LOWEST (-CEIL_DIV(UNIT, 4))
#define ORIGIN(first) (UNIT + 4 * (first))
#define TILES(first) CEIL_DIV(COLUMNS_END - (first), 32)

// What lies below word column -3 sums to less than two units of column -2.
#define FIRST MAX(LOWEST, -3)

// The slides and the steps at which neither matrix is all zeros.
#define FIRST_SLIDE(first) ((18 - ORIGIN(first)) >> 5)
#define LAST_SLIDE(first) ((4 * B_WORDS + 30 - ORIGIN(first)) >> 5)
#define FIRST_STEP(first, tile) MAX(-4, 4 * (tile) - LAST_SLIDE(first))
#define LAST_STEP(first, tile) MIN((A_WORDS - 1) / 8, 4 * (tile) - FIRST_SLIDE(first))
#define REACHES_B(slide) ((slide) >= FIRST_SLIDE(FIRST) && (slide) <= LAST_SLIDE(FIRST))

#define PASSES CEIL_DIV(TILES(FIRST), MOST_TILES)
#define PASS_TILES CEIL_DIV(TILES(FIRST), PASSES)

// Unrolled code leaves out every product of zeros, but grows with the square of the width.
#define STRAIGHT (A_WORDS <= 1100 && B_WORDS <= 1100)
#if STRAIGHT
#define OVER_PASSES UNROLL
#define OVER_STEPS UNROLL
#else
#define OVER_PASSES ROLLED
#define OVER_STEPS _Pragma("unroll 4")
#endif

#define PADDED_A(w) JOIN(padded_, A_PLACE)(a, w)
#define PADDED_B(w) JOIN(padded_, B_PLACE)(b, w)

// A member's eight values of k start at 8 (member % 4).
INLINE uint4 OWN(a_matrix)(crew team, A_PLACE a, int step) {
    const int w = (int)(team.member / 4 * 4 + team.member % 4 * 2) + 8 * step;
    const uint2 x = JOIN(padded_pair_, A_PLACE)(a, w);
    return (uint4)(x.s0, permute(x.s0, x.s1, 0x5432), x.s1, permute(x.s1, PADDED_A(w + 2), 0x5432));
}

INLINE uint2 OWN(b_matrix)(crew team, B_PLACE b, int first, int slide) {
    const int n = team.member / 4, top = ORIGIN(first) + n / 2 * 4 + n % 2 - team.member % 4 * 8;
    const uint downward = 0x1234 + 0x1111 * (top & 3);
    const int w = (top >> 2) + 8 * slide;
    const uint middle = PADDED_B(w - 1);
    return (uint2)(permute(middle, PADDED_B(w), downward), permute(PADDED_B(w - 2), middle, downward));
}

INLINE wide OWN(column)(const uint *sums) {
    return (sums[0] + ((wide)sums[1] << 8) + ((wide)sums[2] << 16) + ((wide)sums[3] << 24)) << UP;
}

// sums[t] = tile `low + t`. window[t] is B's matrix for that tile.
INLINE void OWN(sum_tiles)(crew team, uint (*sums)[4], A_PLACE a, B_PLACE b, int low) {
#define B_MATRIX(slide) (REACHES_B(slide) ? OWN(b_matrix)(team, b, FIRST, slide) : (uint2)(0, 0))
    OVER_PASSES for (int phase = 0; phase < 4; phase++) {
        const int from = FIRST_STEP(FIRST, low) + phase;
        uint2 window[PASS_TILES];
        UNROLL for (int t = 1; t < PASS_TILES; t++) window[t - 1] = B_MATRIX(4 * (low + t) - from);
        OVER_STEPS for (int step = from; step <= LAST_STEP(FIRST, low + PASS_TILES - 1); step += 4) {
            UNROLL for (int t = PASS_TILES - 1; t > 0; t--) window[t] = window[t - 1];
            window[0] = B_MATRIX(4 * low - step);
            const uint4 x = OWN(a_matrix)(team, a, step);
            UNROLL for (int t = 0; t < PASS_TILES; t++)
                if (!STRAIGHT || REACHES_B(4 * (low + t) - step)) matrix_multiply_add(team, sums[t], x, window[t]);
        }
    }
}

// The whole product, with no column skipped. This is rare, so it goes one tile at a time.
INLINE uint OWN(repair)(crew team, R_PLACE r, A_PLACE a, B_PLACE b) {
    OWN(rounder) state = FRESH_ROUNDER;
    ROLLED for (int tile = 0; tile < TILES(LOWEST); tile++) {
        uint sums[4] = {0, 0, 0, 0};
        ROLLED for (int step = FIRST_STEP(LOWEST, tile); step <= LAST_STEP(LOWEST, tile); step++) {
            const uint2 y = OWN(b_matrix)(team, b, LOWEST, 4 * tile - step);
            matrix_multiply_add(team, sums, OWN(a_matrix)(team, a, step), y);
        }
        OWN(take)(team, &state, r, a, b, LOWEST + 32 * tile + team.member, OWN(column)(sums), LOWEST, true);
    }
    return OWN(finish)(team, &state, r, true);
}

PRIMITIVE word NAME(crew team, R_PLACE r, A_PLACE a, B_PLACE b) {
    JOIN(clear_around_, A_PLACE)(team, a, A_WORDS, 32, 36);
    JOIN(clear_around_, B_PLACE)(team, b, B_WORDS, 16, 16);
    team_sync(team);
    OWN(rounder) state = FRESH_ROUNDER;
    OVER_PASSES for (int low = 0; low < TILES(FIRST); low += PASS_TILES) {
        uint sums[PASS_TILES][4] = {{0}};
        OWN(sum_tiles)(team, sums, a, b, low);
        UNROLL for (int t = 0; t < PASS_TILES; t++) {
            const int j = FIRST + 32 * (low + t) + team.member;
            if (low + t < TILES(FIRST))
                OWN(take)(team, &state, r, a, b, j, OWN(column)(sums[t]), FIRST, FIRST == LOWEST);
        }
    }
    uint seen = OWN(finish)(team, &state, r, FIRST == LOWEST);
    if (FIRST != LOWEST && seen & UNDECIDED) seen = OWN(repair)(team, r, a, b);
    return OVERFLOWED(seen);
}
