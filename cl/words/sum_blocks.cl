// Sums of products of whole words, for COLUMNS neighbouring columns, DEPTH words of A at a time. It is
// blocked/sum_blocks.cl with the 96-bit columns of resident/column.cl. COLUMNS is a multiple of 6 and of DEPTH, and
// DEPTH one of 3.
//
// Template: A_PLACE, B_PLACE; SQUARE, if A and B are the same number. The widths are arguments, so that where
// primitives are called, all products share this long code.

// words[0 .. count) = the words of x from `first`, a multiple of 3. In place of those outside x it reads the lowest
// ones, since a branch would make each read wait for the one before. KEPT(x, w) is the mask that makes those zero.
#define KEPT(x, w) ((uint)(w) < x##_words ? 0xffffffffu : 0)
#define READ_WORDS(PLACE, x, words, first, count)                                                   \
    UNROLL for (int g = 0; g < (count); g += 3) JOIN(get_three_, PLACE)(x, (first) + g & KEPT(x, (first) + g), words + g);
#define READ_AHEAD(i) READ_WORDS(A_PLACE, a, next_a, i, DEPTH) READ_WORDS(B_PLACE, b, next_b, c - (i) - DEPTH, DEPTH)

// Adds the block at word i of A, while the words of the next one arrive. Here window[m] is word c - i - DEPTH + m of B,
// and is zero from m = `inside` on.
#define ADD_BLOCK(inside)                                                                           \
    {                                                                                               \
        UNROLL for (int k = 0; k < DEPTH; k++)                                                      \
            x[k] = next_a[k] & KEPT(a, i + k / 3 * 3), window[k] = next_b[k] & KEPT(b, c - i - DEPTH + k / 3 * 3); \
        READ_AHEAD(i + DEPTH)                                                                       \
        UNROLL for (int j = COLUMNS - 1; j >= 0; j--)                                               \
            UNROLL for (int k = 0; k < DEPTH; k++)                                                  \
                if (DEPTH + j - k < (inside)) column_add(&sum[j], x[k], window[DEPTH + j - k]);     \
        UNROLL for (int m = COLUMNS - 1; m >= 0; m--) window[DEPTH + m] = window[m];                \
    }

// Gives the words from c, a multiple of 6, of the signed product plus 2^half_bit. Returns the next `carry`.
#if INLINED
INLINE
#else
CALLED
#endif
wide NAME(word *words, wide carry, A_PLACE a, uint a_words, word a_sign, B_PLACE b, uint b_words, word b_sign, int c,
          int half_bit) {
    // The words of A that meet B in these columns. A square stops at the diagonal, and its blocks are laid out from
    // there.
    const int lowest = max(0, c - (int)b_words), to = SQUARE ? c / 2 : min((int)a_words, c + COLUMNS);
    int i = SQUARE ? to - CEIL_DIV(max(0, to - lowest), DEPTH) * DEPTH : lowest;
    word window[DEPTH + COLUMNS], x[DEPTH], next_a[DEPTH], next_b[DEPTH], of_a[COLUMNS], of_b[COLUMNS];
    READ_WORDS(A_PLACE, a, of_a, c - (int)b_words, COLUMNS)
    READ_WORDS(B_PLACE, b, of_b, c - (int)a_words, COLUMNS)
    READ_AHEAD(i)
    UNROLL for (int m = 0; m < COLUMNS; m++) window[DEPTH + m] = ZERO;
    if (c - i < (int)b_words) {
        READ_WORDS(B_PLACE, b, window + DEPTH, c - i, COLUMNS)
        UNROLL for (int m = 0; m < COLUMNS; m++) window[DEPTH + m] &= KEPT(b, c - i + m / 3 * 3);
    }

    // The columns start from the complements of product.cl. A square has two alike, and is doubled further down.
    column sum[COLUMNS];
    UNROLL for (int j = 0; j < COLUMNS; j++) {
        const int in_a = c + j / 3 * 3 - (int)b_words, in_b = c + j / 3 * 3 - (int)a_words;
        const word less_a = SQUARE ? ZERO : b_sign & KEPT(a, in_a), less_b = a_sign & KEPT(b, in_b);
        const word ones = j % 3 ? ZERO : (less_a & (uint)(in_a == 0)) + (less_b & (uint)(in_b == 0));
        column_start(&sum[j], WIDEN(~of_a[j] & less_a) + WIDEN(~of_b[j] & less_b) + WIDEN(ones));
    }

    // In the upper half of a product the window starts above B, which saves a triangle of products.
    if (!SQUARE && c >= b_words)
        UNROLL for (int inside = DEPTH; inside <= COLUMNS; inside += DEPTH, i += DEPTH) ADD_BLOCK(inside)
    ROLLED for (const int end = FIRST_PAST(i, to, DEPTH); i != end; i += DEPTH) ADD_BLOCK(DEPTH + COLUMNS)
#if SQUARE
    // So far each pair had its lower word under c / 2. The window has come to rest on the words from c / 2 up, which
    // hold the remaining pairs. Unequal pairs count twice.
    const word *rest = window + DEPTH;
    UNROLL for (int j = 0; j < COLUMNS; j++) {
        UNROLL for (int k = 0; k < COLUMNS / 2; k++)
            if (j > 2 * k) column_add(&sum[j], rest[k], rest[j - k]);
        column_join(&sum[j], sum[j]);
        if (j % 2 == 0) column_add(&sum[j], rest[j / 2], rest[j / 2]);
    }
#endif
    UNROLL for (int j = 0; j < COLUMNS; j++) {
        carry += WIDEN(column_word(sum[j])) + (c + j == half_bit >> 5 ? 1u << (half_bit & 31) : 0);
        words[j] = NARROW(carry);
        carry = (carry >> 32) + column_carry(sum[j]);
    }
    return carry;
}
