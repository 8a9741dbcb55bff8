// Sums of products of 24-bit limbs, for COLUMNS neighbouring columns, DEPTH limbs of A at a time (16 x 8).
// Four 24-bit limbs fill three words, so limbs are read in groups of four.
//
// A column has at most 65,536 products, each at most 2^48 - 2^25 + 1. That leaves nearly 2^41 below
// 2^64 for the carry from the column before, which is less than 2^40.
//
// Template: A_PLACE, B_PLACE; SQUARE, if A and B are the same number. The widths are arguments, so that where
// primitives are called, all products share this long code.

// limbs[0 .. count) = the limbs of x from `first`, a multiple of 4. Limbs outside x are zero: they
// are read from word 0 and masked, since a branch would make each read wait for the one before.
#define READ_LIMBS(PLACE, x, limbs, first, count)                                                   \
    UNROLL for (int g = 0; g < (count) / 4; g++) {                                                  \
        const int w = 3 * (((first) >> 2) + g);                                                     \
        const uint kept = (uint)w < x##_words ? 0xffffff : 0;                                       \
        word three[3];                                                                              \
        JOIN(get_three_, PLACE)(x, kept ? w : 0, three);                                            \
        (limbs)[4 * g] = three[0] & kept;                                                           \
        (limbs)[4 * g + 1] = funnel(three[0], three[1], 24) & kept;                                 \
        (limbs)[4 * g + 2] = funnel(three[1], three[2], 16) & kept;                                 \
        (limbs)[4 * g + 3] = three[2] >> 8 & kept;                                                  \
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

// Sums the parts of the columns from c that come from the blocks of A in [from, to), and packs them with `carry`
// into `words`. Of the parts of a square, the one that ends at BLOCKS_TO(c) has to ask for the `diagonal`.
#if INLINED
INLINE
#else
CALLED
#endif
wide NAME(word *words, wide carry, A_PLACE a, uint a_words, B_PLACE b, uint b_words, int c, int from, int to,
          bool diagonal) {
    wide sum[COLUMNS];
    // For the block at limb i of A, window[m] is limb c - i - DEPTH + m of B.
    word window[DEPTH + COLUMNS], x[DEPTH];
    UNROLL for (int j = 0; j < COLUMNS; j++) sum[j] = 0;
    READ_LIMBS(B_PLACE, b, window + DEPTH, c - from, COLUMNS)
    ROLLED FOR_STEPS(i, from, to, DEPTH) {
        READ_LIMBS(A_PLACE, a, x, i, DEPTH)
        READ_LIMBS(B_PLACE, b, window, c - i - DEPTH, DEPTH)
        UNROLL for (int k = 0; k < DEPTH; k++)
            UNROLL for (int j = 0; j < COLUMNS; j++) add_limb_product(&sum[j], x[k], window[DEPTH + j - k]);
        UNROLL for (int m = COLUMNS - 1; m >= 0; m--) window[DEPTH + m] = window[m];
    }
#if SQUARE
    // So far each pair had its lower limb under c / 2. The window has come to rest on the limbs from
    // c / 2 up, which hold the remaining pairs. Unequal pairs count twice.
    const word *rest = window + DEPTH;
    if (diagonal)
        UNROLL for (int k = 0; k < COLUMNS / 2; k++)
            UNROLL for (int j = 0; j < COLUMNS; j++)
                if (j > 2 * k) add_limb_product(&sum[j], rest[k], rest[j - k]);
    UNROLL for (int j = 0; j < COLUMNS; j++) sum[j] <<= 1;
    if (diagonal)
        UNROLL for (int k = 0; k < COLUMNS / 2; k++) add_limb_product(&sum[2 * k], rest[k], rest[k]);
#endif
    return OWN(pack)(words, sum, carry);
}
