// Sums of limb products for COLUMNS neighbouring columns, DEPTH limbs of A at a time (16 x 8).
// Four 24-bit limbs fill three words, so limbs are read in groups of four.
//
// A column has at most 65,536 products, each at most 2^48 - 2^25 + 1. That leaves nearly 2^41 below
// 2^64 for the carry from the column before, which is less than 2^40.

#define A_LIMBS (A_WORDS / 3 * 4)
#define B_LIMBS (B_WORDS / 3 * 4)

// The columns below FIRST_COLUMN sum to less than 2^(24 FIRST_COLUMN + 41), and may be skipped. It is a
// multiple of 8, so that the diagonal of a square starts at a group.
#define FIRST_COLUMN (SHIFT < 66 ? 0 : (SHIFT - 66) / 192 * 8)

// limbs[0 .. count) = the limbs of X from `first`, a multiple of 4. Limbs outside X are zero: they
// are read from word 0 and masked, since a branch would make each read wait for the one before.
#define READ_LIMBS(X, place, limbs, first, count)                                                   \
    UNROLL for (int g = 0; g < (count) / 4; g++) {                                                  \
        const int w = 3 * (((first) >> 2) + g);                                                     \
        const uint kept = (uint)w < X##_WORDS ? 0xffffff : 0;                                       \
        word three[3];                                                                              \
        JOIN(get_three_, X##_PLACE)(place, kept ? w : 0, three);                                    \
        (limbs)[4 * g] = three[0] & kept;                                                           \
        (limbs)[4 * g + 1] = funnel(three[0], three[1], 24) & kept;                                 \
        (limbs)[4 * g + 2] = funnel(three[1], three[2], 16) & kept;                                 \
        (limbs)[4 * g + 3] = three[2] >> 8 & kept;                                                  \
    }

// The limbs of A that meet B in the columns from c lie in [BLOCKS_FROM(c), BLOCKS_TO(c)). A square
// stops at the diagonal, and its blocks are laid out from there downward.
#if SQUARE
#define BLOCKS_TO(c) ((c) / 2)
#define BLOCKS_FROM(c) ((c) / 2 - CEIL_DIV(MAX(0, (c) / 2 - MAX(0, (c) - B_LIMBS)), DEPTH) * DEPTH)
#else
#define BLOCKS_TO(c) MIN(A_LIMBS, (c) + COLUMNS)
#define BLOCKS_FROM(c) MAX(0, (c) - B_LIMBS)
#endif

// sum[j] = the part of column c + j that comes from the blocks of A in [from, to). Of the parts of a
// square, the one that ends at BLOCKS_TO(c) has to ask for the `diagonal`.
INLINE void OWN(sum_blocks)(wide *sum, A_PLACE a, B_PLACE b, int c, int from, int to, bool diagonal) {
    // For the block at limb i of A, window[m] is limb c - i - DEPTH + m of B.
    word window[DEPTH + COLUMNS], x[DEPTH];
    UNROLL for (int j = 0; j < COLUMNS; j++) sum[j] = 0;
    READ_LIMBS(B, b, window + DEPTH, c - from, COLUMNS)
    ROLLED for (int i = from; i < to; i += DEPTH) {
        READ_LIMBS(A, a, x, i, DEPTH)
        READ_LIMBS(B, b, window, c - i - DEPTH, DEPTH)
        UNROLL for (int k = 0; k < DEPTH; k++)
            UNROLL for (int j = 0; j < COLUMNS; j++) add_product(&sum[j], x[k], window[DEPTH + j - k]);
        UNROLL for (int m = COLUMNS - 1; m >= 0; m--) window[DEPTH + m] = window[m];
    }
#if SQUARE
    // So far each pair had its lower limb under c / 2. The window has come to rest on the limbs from
    // c / 2 up, which hold the remaining pairs. Unequal pairs count twice.
    const word *rest = window + DEPTH;
    if (diagonal)
        UNROLL for (int k = 0; k < COLUMNS / 2; k++)
            UNROLL for (int j = 0; j < COLUMNS; j++)
                if (j > 2 * k) add_product(&sum[j], rest[k], rest[j - k]);
    UNROLL for (int j = 0; j < COLUMNS; j++) sum[j] <<= 1;
    if (diagonal)
        UNROLL for (int k = 0; k < COLUMNS / 2; k++) add_product(&sum[2 * k], rest[k], rest[k]);
#endif
}

// Cuts the columns back to limbs and packs those into words. Returns the carry out of the last column.
INLINE wide OWN(pack)(word *words, const wide *sum, wide carry) {
    UNROLL for (int g = 0; g < COLUMNS / 4; g++) {
        word limb[4];
        UNROLL for (int k = 0; k < 4; k++) {
            carry += sum[4 * g + k];
            limb[k] = NARROW(carry) & 0xffffff;
            carry >>= 24;
        }
        words[3 * g] = limb[0] | limb[1] << 24;
        words[3 * g + 1] = limb[1] >> 8 | limb[2] << 16;
        words[3 * g + 2] = limb[2] >> 16 | limb[3] << 8;
    }
    return carry;
}

#define PASS_WORDS (COLUMNS / 4 * 3)
