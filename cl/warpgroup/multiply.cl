// The product of product.cl as a convolution of bytes, by the matrix products of team.cl. Returns a mask of overflow.
// Template: PASS_BLOCKS, the most blocks that are summed at once; CHUNK, the steps that are under way at once.
//
// Step s adds to sum (m, n), for k in [0, 32), byte ORIGIN + 64 s + f(m) - k of A times byte
// 4 B_WORDS - 64 + 32 (n - 2 s) + k of B. Here f is 16 (m / 16) + 2 (m % 8) + m / 8 % 2, which takes each value
// in [0, 64). So the sum belongs to byte column f(m) + 32 n, counted from the first, and each column has two sums.
// B's matrix is just its bytes in rows of 32, and each step starts two rows lower.
//
// Sixteen values of n are a block: 128 words, and one round of the rounder. Block c meets B in the SPAN stretches
// of eight steps from stretch c on, and takes no other steps.
//
// A column holds 66,051 products, and local memory has no room for operands as long as that.

#define UNSIGNED(X, w) EXTENDED(X, ZERO, (w) + (int)team.member)
#include "parallel/rounder.cl"

// R starts UP bits below byte column UNIT. Word columns are counted from there, as in rounder.cl. The first eight
// lack one of their two sums, so they lie below what tensor/multiply.cl needs.
#define UP (-SHIFT & 7)
#define UNIT ((SHIFT + UP) / 8)
#define LOWEST (-CEIL_DIV(UNIT, 4) - 8)
#define FIRST MAX(LOWEST, -11)
#define ORIGIN(first) (UNIT + 4 * (first) - 4 * B_WORDS + 64)
#define BLOCKS(first) CEIL_DIV(COLUMNS_END - (first), 128)
#define PASSES CEIL_DIV(BLOCKS(FIRST), PASS_BLOCKS)
#define AT_A_TIME CEIL_DIV(BLOCKS(FIRST), PASSES)

// The steps that meet A.
#define FIRST_STEP(first) (-ORIGIN(first) >> 6)
#define END_STEP(first) ((4 * A_WORDS + 94 - ORIGIN(first)) >> 6)

// A plane has the even or the odd words of B, so that a member's k are eight neighbours. Around B there are zeros
// for the rest of each block. ROW_0 is the row n - 2 s = 0.
#define SPAN ((B_WORDS + 111) / 128 + 1)
#define ROW_0 (64 * SPAN)
#define PLANE (ROW_0 + 64)

INLINE void OWN(fill_planes)(crew team, B_PLACE b) {
    _Pragma("unroll 4") for (int base = 0; base < PLANE; base += TEAM) {
        const int i = base + team.member, w = 2 * (i - ROW_0) + B_WORDS - 16;
        if (i < PLANE) team.planes[i] = EXTENDED(B, ZERO, w), team.planes[PLANE + i] = EXTENDED(B, ZERO, w + 1);
    }
}

// Takes `count` steps from s on, for `blocks` blocks from `low` on.
INLINE void OWN(steps)(crew team, uint *sums, A_PLACE a, int first, int low, int blocks, int s, int count) {
    // A member needs the nine bytes of A from here up.
    const int from = ORIGIN(first) - 7 + team.member / 4 * 2 - team.member % 4 * 8;
    const uint downward = 0x0123 + 0x1111 * (from & 3), next = downward + 0x1111;
    const int some = blocks > MOST_BLOCKS ? blocks / 2 : blocks;
    UNROLL for (int i = 0; i < count; i++) {
        uint w[3];
        UNROLL for (int k = 0; k < 3; k++) w[k] = JOIN(padded_, A_PLACE)(a, (from >> 2) + 16 * s, 16 * i + k);
        const uint4 x = (uint4)(permute(w[1], w[2], downward), permute(w[1], w[2], next),
                                permute(w[0], w[1], downward), permute(w[0], w[1], next));
        local const uint *y = team.planes + (ROW_0 + 64 * low - 8 * s) - 8 * i;
        start_products(team, sums, some, x, y, PLANE);
        if (some < blocks) start_products(team, sums + 8 * some, blocks - some, x, y + 64 * some, PLANE);
    }
    await_products(sums, blocks);
}

// The same for the steps of the stretches in [from, to) that meet A.
INLINE void OWN(stretches)(crew team, uint *sums, A_PLACE a, int first, int low, int blocks, int from, int to) {
    const int end = min(8 * to, END_STEP(first));
    int s = max(8 * from, FIRST_STEP(first));
    ROLLED for (; s + CHUNK <= end; s += CHUNK) OWN(steps)(team, sums, a, first, low, blocks, s, CHUNK);
    ROLLED for (; s < end; s++) OWN(steps)(team, sums, a, first, low, blocks, s, 1);
}

// Hands a block to the rounder. Its sums go through local memory in rows of 32 columns: sixteen rows from the first
// two warps, and sixteen from the others, which lie one row higher. The last of those waits for the next block.
INLINE void OWN(round)(crew team, OWN(rounder) *state, R_PLACE r, A_PLACE a, B_PLACE b, const uint *sums, int first,
                       int block) {
    const uint q = team.member % 4, upper = team.member / 64, row = team.member / 8;
    local uint *mine = team.sums + (16 * upper + 2 * q) * SUMS_ROW + team.member % 64 / 4 * 2;
    UNROLL for (int k = 0; k < 4; k++) {
        const int n = k / 2 * 8 + k % 2 + (k == 3 && q == 3 && upper ? block % 2 : 0);
        *(local uint2 *)(mine + n * SUMS_ROW) = (uint2)(sums[k / 2 * 4 + k % 2], sums[k / 2 * 4 + k % 2 + 2]);
    }
    team_sync(team);
#define FOUR_SUMS(row) ((local const uint4 *)(team.sums + (row) * SUMS_ROW))[team.member % 8]
    uint bytes[4];
    vstore4(FOUR_SUMS(row) + (row || block ? FOUR_SUMS(row ? 15 + row : 32 - block % 2) : (uint4)0), 0, bytes);
    OWN(take)(team, state, r, a, b, first + 128 * block, word_column(bytes) << UP, first, first == LOWEST);
}

// Sums the blocks from `low` on. They come to meet B one by one, all meet it for a while, and then they leave it.
INLINE void OWN(pass)(crew team, OWN(rounder) *state, R_PLACE r, A_PLACE a, B_PLACE b, int low) {
#define TAKE_STRETCH(i)                                                                             \
    OWN(stretches)(team, sums + 8 * MAX(0, i - SPAN + 1), a, FIRST, low + MAX(0, i - SPAN + 1),     \
                   MIN(AT_A_TIME, i + 1) - MAX(0, i - SPAN + 1), low + i, low + i + 1)
    uint sums[8 * AT_A_TIME] = {0};
    UNROLL for (int i = 0; i < AT_A_TIME - 1; i++) TAKE_STRETCH(i);
    if (SPAN >= AT_A_TIME) OWN(stretches)(team, sums, a, FIRST, low, AT_A_TIME, low + AT_A_TIME - 1, low + SPAN);
    UNROLL for (int i = MAX(SPAN, AT_A_TIME - 1); i < SPAN + AT_A_TIME - 1; i++)
        if (8 * i < END_STEP(FIRST)) TAKE_STRETCH(i);
    UNROLL for (int t = 0; t < AT_A_TIME; t++)
        if (low + t < BLOCKS(FIRST)) OWN(round)(team, state, r, a, b, sums + 8 * t, FIRST, low + t);
}

// The whole product, with no column skipped. This is rare, so it goes one block at a time.
INLINE uint OWN(repair)(crew team, R_PLACE r, A_PLACE a, B_PLACE b) {
    OWN(rounder) state = FRESH_ROUNDER;
    ROLLED for (int block = 0; block < BLOCKS(LOWEST); block++) {
        uint sums[8] = {0};
        OWN(stretches)(team, sums, a, LOWEST, block, 1, block, block + SPAN);
        OWN(round)(team, &state, r, a, b, sums, LOWEST, block);
    }
    return OWN(finish)(team, &state, r, true);
}

PRIMITIVE word NAME(crew team, R_PLACE r, A_PLACE a, B_PLACE b) {
    OWN(fill_planes)(team, b);
    JOIN(clear_around_, A_PLACE)(team, a, A_WORDS, 32, 32);
    planes_written(team);
    OWN(rounder) state = FRESH_ROUNDER;
    ROLLED for (int pass = 0; pass < PASSES; pass++) OWN(pass)(team, &state, r, a, b, pass * AT_A_TIME);
    uint seen = OWN(finish)(team, &state, r, FIRST == LOWEST);
    if (FIRST != LOWEST && seen & UNDECIDED) seen = OWN(repair)(team, r, a, b);
    return OVERFLOWED(seen);
}
