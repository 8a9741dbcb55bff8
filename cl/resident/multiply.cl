// The product of product.cl in registers, one column of 32-bit words after another, all unrolled.
// Returns a mask of overflow. EACH_COLUMN(f) is f(0) f(1) ... up to END at least.
#include "product.cl"
#include "serial/rounder.cl"

// Fewer than 255 products a column: the columns below FIRST sum to less than 2^(32 FIRST + 40).
#define FIRST (SHIFT < 64 ? 0 : (SHIFT - 64) / 32)

// Column t is START(t) plus word i of A times FACTOR(i, t - i), for i from LOWEST(t) to HIGHEST(t).
#define LOWEST(t) MAX(0, (t) - B_WORDS + 1)
#if SQUARE
// Word i meets itself once and the words above it twice, so those are doubled beforehand: word j takes
// the top bit of word j - 1, unless that is word i itself. The bit that leaves the top word is the sign.
// It would add every word but the top one at word A_WORDS, which cancels that much of one of the two
// sign corrections. START has what remains of them.
#define HIGHEST(t) ((t) / 2)
#define FACTOR(i, j, Y) ((j) == (i) ? Y(j) : (j) == (i) + 1 ? Y(j) << 1 : funnel(Y((j) - 1), Y(j), 31))
#define START(t, X, Y)                                                                              \
    (NEGATED(X, A_WORDS, a_sign, (t) - A_WORDS) + HALF(t) +                                         \
     WIDEN((t) == TOP - 1 ? -X(A_WORDS - 1) & a_sign : ZERO))
#else
#define HIGHEST(t) MIN(t, A_WORDS - 1)
#define FACTOR(i, j, Y) Y(j)
#define START(t, X, Y) ADDEND(t, X, Y)
#endif

// Column t, from copies of the operands that are indexed at run time, and so lie in memory.
INLINE word OWN(rolled_column)(const word *x, const word *y, int t, wide *carry) {
#define X(w) x[w]
#define Y(w) y[w]
    const word a_sign = SIGN(x[A_WORDS - 1]), b_sign = SIGN(y[B_WORDS - 1]);
    column sum;
    column_start(&sum, *carry + START(t, X, Y));
    ROLLED for (int i = LOWEST(t); i <= HIGHEST(t); i++) column_add(&sum, x[i], FACTOR(i, t - i, Y));
    *carry = column_carry(sum);
    return column_word(sum);
}

// The columns that decide the rounding, with none skipped. This is rare, so it is rolled.
INLINE wide OWN(repair)(OWN(rounder) *state, const word *x, const word *y) {
    wide carry = 0;
    state->dropped = ZERO;
    ROLLED for (int t = 0; t <= LAST_DROPPED; t++) {
        state->previous = OWN(rolled_column)(x, y, t, &carry);
        state->dropped |= t < LAST_DROPPED ? state->previous : state->previous & DROPPED_BITS;
    }
    return carry;
}

#define LEFT(w) left[w]
#define RIGHT(w) right[w]
#define LEFT_WORDS A_WORDS
#define RIGHT_WORDS B_WORDS
#define COLUMN(t)                                                                                   \
    if (t >= FIRST && t < END) {                                                                    \
        column sum;                                                                                 \
        column_start(&sum, carry + START(t, LEFT, RIGHT));                                          \
        UNROLL for (int i = LOWEST(t); i <= HIGHEST(t); i++)                                        \
            column_add(&sum, LEFT(i), FACTOR(i, t - i, RIGHT));                                     \
        carry = column_carry(sum);                                                                  \
        undecided = OWN(take)(&state, r, t, column_word(sum));                                      \
    }                                                                                               \
    if (t == LAST_DROPPED && FIRST > 0)                                                             \
        if (ANY_LANE(undecided)) {                                                                  \
            word x[A_WORDS], y[B_WORDS];                                                            \
            UNROLL for (int w = 0; w < A_WORDS; w++) x[w] = left[w];                                \
            UNROLL for (int w = 0; w < B_WORDS; w++) y[w] = right[w];                               \
            carry = OWN(repair)(&state, x, y);                                                      \
        }

#if CALLS_PRODUCTS
CALLED
#else
PRIMITIVE
#endif
word NAME(R_PLACE r, A_PLACE a, B_PLACE b) {
    // If this is called, the operands are in memory, and would be read again after each word of R is written.
    UNMERGED(left, A_WORDS) UNMERGED(right, B_WORDS)
    UNROLL for (int w = 0; w < A_WORDS; w++) left[w] = A(w);
    UNROLL for (int w = 0; w < B_WORDS; w++) right[w] = SQUARE ? left[w % A_WORDS] : B(w);
    OWN(rounder) state = {ZERO, ZERO, ZERO, ZERO};
    wide carry = 0;
#if RARE
    // Unrolled, this would set the registers of the whole kernel.
    word product[END];
    ROLLED for (int t = 0; t < END; t++) product[t] = t < TOP ? OWN(rolled_column)(left, right, t, &carry) : ZERO;
    UNROLL for (int t = 0; t < END; t++) OWN(take)(&state, r, t, product[t]);
#else
    const word a_sign = SIGN_OF(LEFT), b_sign = SIGN_OF(RIGHT);
    word undecided;
    EACH_COLUMN(COLUMN)
#endif
    return MASK(state.lost != ZERO);
}
