// Which blocks of limb products a product needs. sum_blocks.cl adds them up; the host defines SUM_BLOCKS as the
// name of its instance. Four 24-bit limbs fill three words.

#define A_LIMBS (A_WORDS / 3 * 4)
#define B_LIMBS (B_WORDS / 3 * 4)

// The columns below FIRST_COLUMN sum to less than 2^(24 FIRST_COLUMN + 41), and may be skipped. It is a
// multiple of 8, so that the diagonal of a square starts at a group.
#define FIRST_COLUMN (SHIFT < 66 ? 0 : (SHIFT - 66) / 192 * 8)

// The limbs of A that meet B in the columns from c lie in [BLOCKS_FROM(c), BLOCKS_TO(c)). A square
// stops at the diagonal, and its blocks are laid out from there downward.
#if SQUARE
#define BLOCKS_TO(c) ((c) / 2)
#define BLOCKS_FROM(c) ((c) / 2 - CEIL_DIV(MAX(0, (c) / 2 - MAX(0, (c) - B_LIMBS)), DEPTH) * DEPTH)
#else
#define BLOCKS_TO(c) MIN(A_LIMBS, (c) + COLUMNS)
#define BLOCKS_FROM(c) MAX(0, (c) - B_LIMBS)
#endif

#define PASS_WORDS (COLUMNS / 4 * 3)
