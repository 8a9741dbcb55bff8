// The product of product.cl as a convolution of bytes, by the matrix products of team.cl. Returns a mask of overflow.
// Template: CUT, for a square; PASS_BLOCKS, the most blocks that are summed at once.
//
// Step s adds to sum (m, n), for k in [0, 64), byte 4 A_ORIGIN + 128 s + f(m) + k of A times byte
// B_ORIGIN - 128 s + h(n) - k of B. So the sum belongs to byte column f(m) + h(n), counted from the first. Here
// h is 64 (n / 2) + 2 (n % 2). For a rank's two rows, f is 4 WORD and 4 WORD + 1, and WORD takes each value in
// [0, 32). So the rank's four sums for eight values of n are the bytes of a word column, and each column has two
// such parts: one in the first two warps, and one in the others.
//
// Sixteen values of n are a block of 128 word columns. Block c meets B in the SPAN stretches of four steps from
// stretch c on, and takes no other steps.
//
// A column holds 66,051 products, and local memory has no room for operands as long as that.

#define OWNED ROUND_BLOCKS
#define MOST_LIFT 24
#define IN_FOURS 1
#define FOUR_OF(X, x, w) JOIN(padded_four_, X##_PLACE)(x, clamp((int)(w), -4, (X##_WORDS + 3) & -4), 0)
#define FOUR_A(w) FOUR_OF(A, a, w)
#define FOUR_B(w) FOUR_OF(B, b, w)
#define UNSIGNED(X, w) component(FOUR_##X(((w) & -4) + OWNED * team.rank), (w) & 3)
#include "parallel/rounder.cl"

// R starts UP bits below byte column UNIT. Word columns are counted from there, as in rounder.cl. The first sixteen
// lack one of their parts, so they lie below what tensor/multiply.cl needs.
#define UP (-SHIFT & 7)
#define UNIT ((SHIFT + UP) / 8)
#define LOWEST ((-CEIL_DIV(UNIT, 4) - 16) & -4)
#define FIRST MAX(LOWEST, -20)
#define BLOCKS(first) CEIL_DIV(COLUMNS_END - (first), 128)
#define AT_A_TIME (BLOCKS(FIRST) <= PASS_BLOCKS ? BLOCKS(FIRST) : PASS_BLOCKS / OWNED * OWNED)

// Before step 0, the first block has only bytes above B. The odd bytes of UNIT go to B, so A is read in whole words.
#define B_TOP ((B_WORDS + 3) & -4)
#define B_ORIGIN (4 * B_TOP - 65 + ((UNIT + 1) & 3))
#define A_ORIGIN(first) ((UNIT - B_ORIGIN) / 4 + (first))

// A step reads 48 words of A. These are the steps that meet it, or in a square its words from CUT up.
#define FIRST_STEP(first) ((((first) == FIRST ? CUT : 0) - 16 - A_ORIGIN(first)) >> 5)
#define END_STEP(first) ((A_WORDS + 31 - A_ORIGIN(first)) >> 5)

// A rank has the sixteen k from 16 (rank % 4) up, and plane p has word p of those for all rows of B's matrix. Each
// step starts four rows lower, and step 0 at word ROW_0. Around B there are zeros for the rest of each block.
#define SPAN ((B_TOP + 97) / 128 + 1)
#define ROW_0 (64 * SPAN)
#define PLANE (ROW_0 + 64)

// The words of B below `cut` are doubled.
INLINE void OWN(fill_planes)(team_t team, B_PLACE b, int cut) {
    _Pragma("unroll 4") FOR_STEPS(base, 0, PLANE / 2, TEAM) {
        const int i = base + team.rank, from = B_TOP - 20 + 16 * (i / 4 - ROW_0 / 8) - 4 * (i % 4);
        word w[8];
        vstore4(FOUR_B(from), 0, w), vstore4(FOUR_B(from + 4), 1, w);
        if (from < cut && cut) {
            UNROLL for (int k = 5; k > 0; k--) w[k] = k < 4 || from + 4 < cut ? funnel(w[k - 1], w[k], 31) : w[k];
            w[0] = funnel(FOUR_B(from - 4).s3, w[0], 31);
        }
        if (i < PLANE / 2)
            UNROLL for (int k = 0; k < 8; k++) {
                const int plane = k / 2, odd = k % 2, byte = ((UNIT + 1) & 3) + 2 * odd + 4 * (3 - plane);
                team.planes[plane * PLANE + i / 4 * 8 + 4 * odd + i % 4] =
                    permute(w[byte / 4], w[byte / 4 + 1], 0x0123 + 0x1111 * (byte % 4));
            }
    }
    planes_written(team);
}

// Takes `count` steps from s on: one or four. The sums are those of the blocks from `low` on. The first `gone` of them
// have left B, and the next `blocks` meet it. A step is two matrix products.
INLINE void OWN(steps)(team_t team, uint *sums, A_PLACE a, int first, int low, int gone, int blocks, int s, int count) {
    uint x[8][4], lent[8 * AT_A_TIME];
    int rows[8];
    UNROLL for (int i = 0; i < count; i++) {
        uint w[5];
        UNROLL for (int k = 0; k < 5; k++)
            w[k] = JOIN(padded_, A_PLACE)(a, WORD + team.rank % 4 * 4 + A_ORIGIN(first) + 32 * s, 32 * i + k);
        UNROLL for (int k = 0; k < 4; k++)
            x[2 * i + k / 2][k % 2 * 2] = w[k], x[2 * i + k / 2][k % 2 * 2 + 1] = funnel(w[k], w[k + 1], 8);
        UNROLL for (int k = 0; k < 2; k++)
            rows[2 * i + k] = (ROW_0 + k * 2 * PLANE) / 4 + 16 * (low + gone) - 4 * (s + i);
    }
    if (gone) UNROLL for (int k = 0; k < 8 * blocks; k++) lent[k] = lend(sums[8 * gone + k]);
    add_products(team, gone ? lent : sums, blocks, 2 * count, x[0], rows, PLANE / 4);
    if (gone) UNROLL for (int k = 0; k < 8 * blocks; k++) take_back(sums + 8 * gone + k, lent[k]);
}

// The same for the steps of stretch n that meet A. Only at an `edge` can that be some and not others.
INLINE void OWN(stretch)(team_t team, uint *sums, A_PLACE a, int first, int low, int gone, int blocks, int n, bool edge) {
    if (4 * n >= FIRST_STEP(first) && 4 * n + 4 <= END_STEP(first))
        OWN(steps)(team, sums, a, first, low, gone, blocks, 4 * n, 4);
    else if (edge)
        ROLLED for (int s = max(4 * n, FIRST_STEP(first)); s < min(4 * n + 4, END_STEP(first)); s++)
            OWN(steps)(team, sums, a, first, low, gone, blocks, s, 1);
}

// Posts this rank's parts of block t of a round. Those of the last two warps reach sixteen columns into the next
// block, so the last one is `held` for the next round.
INLINE void OWN(post)(team_t team, const uint *sums, int t, wide *held) {
    local wide *mine = team.parts + team.rank / 64 * PARTS_APART + PART_AT(WORD + team.rank % 4 * 16);
    if (t == 0 && team.rank >= 64 && team.rank % 4 == 3) mine[-PART_AT(64)] = *held;
    UNROLL for (int j = 0; j < 2; j++, sums += 4)
        mine[PART_AT(64) * (2 * t + j)] = *held = word_column(sums[0], sums[2], sums[1], sums[3]) << UP;
}

// Hands the posted round to the rounder.
INLINE void OWN(collect)(team_t team, OWN(rounder) *state, R_PLACE r, A_PLACE a, B_PLACE b, int first, int block) {
    local const ulong2 *mine = (local const ulong2 *)(team.parts + PART_AT(OWNED * team.rank));
    wide columns[OWNED];
    team_sync(team);
    UNROLL for (int k = 0; k < OWNED / 2; k++) vstore2(mine[k] + mine[PARTS_APART / 2 + k], k, columns);
    OWN(round)(team, state, r, a, b, columns, first + 128 * block, first, first == LOWEST);
}

// Sums the blocks from `low` on. They come to meet B one by one, all meet it for a while, and then they leave it.
INLINE void OWN(sum_blocks)(team_t team, uint *sums, A_PLACE a, int low) {
#define HAS_EDGE(step, i) ((step) % 4 && (((step) >> 2) - (i)) % AT_A_TIME == 0)
#define TAKE_STRETCH(i)                                                                             \
    if (4 * (i) < END_STEP(FIRST))                                                                  \
        OWN(stretch)(team, sums, a, FIRST, low, MAX(0, i - SPAN + 1),                               \
                     MIN(AT_A_TIME, i + 1) - MAX(0, i - SPAN + 1), low + i,                         \
                     HAS_EDGE(FIRST_STEP(FIRST), i) || HAS_EDGE(END_STEP(FIRST), i));
#define COME(t) if (t < AT_A_TIME - 1) TAKE_STRETCH(t)
#define LEAVE(t) if (MAX(SPAN, AT_A_TIME - 1) + t < SPAN + AT_A_TIME - 1) TAKE_STRETCH(MAX(SPAN, AT_A_TIME - 1) + t)
    locate_planes(&team);
    EACH_BLOCK(COME)
    ROLLED for (int n = max(low + AT_A_TIME - 1, FIRST_STEP(FIRST) >> 2);
        n < min(low + SPAN, (END_STEP(FIRST) + 3) >> 2); n++)
        OWN(stretch)(team, sums, a, FIRST, low, 0, AT_A_TIME, n, true);
    EACH_BLOCK(LEAVE)
    // If some leave before all have come, no product takes all the sums. The assembler needs one that does, to lay
    // them out side by side.
    if (AT_A_TIME > SPAN && 4 * SPAN < END_STEP(FIRST) && never(team))
        OWN(steps)(team, sums, a, FIRST, 0, 0, AT_A_TIME, 0, 1);
}

// The whole product, with no column skipped. This is rare, so it goes one block at a time.
INLINE uint OWN(repair)(team_t team, R_PLACE r, A_PLACE a, B_PLACE b) {
    if (CUT) OWN(fill_planes)(team, b, 0);
    locate_planes(&team);
    OWN(rounder) state = FRESH_ROUNDER;
    wide held = 0;
    ROLLED FOR_STEPS(low, 0, BLOCKS(LOWEST), OWNED) {
        ROLLED for (int block = low; block < low + OWNED; block++) {
            uint sums[8] = {0};
            ROLLED for (int s = max(4 * block, FIRST_STEP(LOWEST)); s < min(4 * (block + SPAN), END_STEP(LOWEST)); s++)
                OWN(steps)(team, sums, a, LOWEST, block, 0, 1, s, 1);
            OWN(post)(team, sums, block - low, &held);
        }
        OWN(collect)(team, &state, r, a, b, LOWEST, low);
    }
    return OWN(finish)(team, &state, r, true);
}

// Inlined even in a long program, since the assembler serializes `wgmma` in a called function.
INLINE word NAME(team_t team, R_PLACE r, A_PLACE a, B_PLACE b) {
    JOIN(clear_around_, A_PLACE)(team, a, A_WORDS, 48, 48);
    JOIN(clear_around_, B_PLACE)(team, b, B_WORDS, 4, 8);
    team_sync(team);
    OWN(fill_planes)(team, b, CUT);
    OWN(rounder) state = FRESH_ROUNDER;
    wide held = 0;
    ROLLED FOR_STEPS(low, 0, BLOCKS(FIRST), AT_A_TIME) {
        uint sums[8 * CEIL_DIV(AT_A_TIME, OWNED) * OWNED] = {0};
        WITHOUT_LOW_WORDS(a, 48, OWN(sum_blocks)(team, sums, a, low))
        UNROLL for (int round = 0; round < AT_A_TIME; round += OWNED)
            if (low + round < BLOCKS(FIRST)) {
                UNROLL for (int t = 0; t < OWNED; t++) OWN(post)(team, sums + 8 * (round + t), t, &held);
                OWN(collect)(team, &state, r, a, b, FIRST, low + round);
            }
    }
    uint seen = OWN(finish)(team, &state, r, FIRST == LOWEST);
    if (FIRST != LOWEST && seen & UNDECIDED) seen = OWN(repair)(team, r, a, b);
    return OVERFLOWED(seen);
}
