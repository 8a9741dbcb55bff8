// Schoolbook products on a CPU's floating-point units, in signed limbs of 48 bits, for multiply.cl. Two limbs fill
// three words. The host defines COLUMNS, an even number of columns that are summed at once.
//
// A limb is a double in [-2^47, 2^47], so a product is at most 2^94 in size. A column keeps its sum as `high`
// plus `low`. `high` starts at HIGH_ZERO, where the ulp is 2^48. So one FMA adds a product rounded to a multiple
// of 2^48, and the change in `high` is exact. A second FMA takes that change off the product, which leaves an exact
// rest of at most 2^47, for `low`. After TERMS products the sums are at most 2^98 and 2^51 away from where they
// started. So both still have their first ulp, and their bit patterns count those ulps.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#if LANES == 1
typedef double limb;
#define BITS_OF(x) as_long(x)
#define AS_LIMB(x) as_double(x)
#else
typedef JOIN(double, LANES) limb;
#define BITS_OF(x) JOIN(as_long, LANES)(x)
#define AS_LIMB(x) JOIN(as_double, LANES)(x)
#endif

#define LIMB_BITS 48
#define LIMBS_IN(words) CEIL_DIV(2 * (words), 3)
#define FIRST_LIMB(shift) ((shift) < 86 ? 0 : ((shift) - 86) / 96 * 2)  // the columns below sum to under 2^62 of its units
#define FULL_WIDTH

#define TERMS 16
#define HIGH_ZERO 0x1.8p100
#define LOW_ZERO 0x1.8p52
#define LIMB_MASK 0xffffffffffffl

// Reads 48 bits as signed, and adds the top bit of the limb below, which that one has taken for its sign.
// So the top limb has the sign of the number, and a product needs no correction for it.
INLINE limb signed_limb(wide bits, wide below) {
    return AS_LIMB(((bits ^ 1ul << 47) | as_ulong(0x1p52)) + (below >> 47)) - (0x1p52 + 0x1p47);
}

#define UNPACK(limbs, X)                                                                            \
    {                                                                                               \
        wide below = 0;                                                                             \
        ROLLED for (int g = 0; g < X##_WORDS / 3; g++) {                                            \
            const wide middle = WIDEN(X(3 * g + 1));                                                \
            const wide lower = WIDEN(X(3 * g)) | (middle & 0xffff) << 32;                           \
            const wide upper = middle >> 16 | WIDEN(X(3 * g + 2)) << 16;                            \
            (limbs)[2 * g] = signed_limb(lower, below), (limbs)[2 * g + 1] = signed_limb(upper, lower); \
            below = upper;                                                                          \
        }                                                                                           \
    }

// An FMA of x86 overwrites an operand. Reading y twice is no dearer than a copy, and frees registers for sums.
INLINE void add_term(limb *high, limb *low, limb x, volatile global const limb *y) {
    const limb before = *high;
    *high = fma(x, *y, before);
    *low += fma(x, *y, before - *high);
}

#define START_SUMS                                                                                  \
    limb high[COLUMNS], low[COLUMNS];                                                               \
    UNROLL for (int k = 0; k < COLUMNS; k++) high[k] = HIGH_ZERO, low[k] = LOW_ZERO;
// `high` counts in the next column's unit.
#define END_SUMS                                                                                    \
    UNROLL for (int k = 0; k < COLUMNS; k++) {                                                      \
        totals[k] += BITS_OF(low[k]) - as_long(LOW_ZERO);                                           \
        totals[k + 1] += BITS_OF(high[k]) - as_long(HIGH_ZERO);                                     \
    }

INLINE word product_word(global const limb *product, int t) { return ((global const word *)product)[t]; }

// Writes words to their own indices in `product`, and up to COLUMNS limbs past `end`. y has COLUMNS zeros on either
// side. A total has at most 2^15 terms from each of two columns, so it fits 64 bits.
INLINE void sum_columns(global limb *product, global const limb *x, int x_limbs, global const limb *y, int y_limbs,
                        int first, int end, int half_bit, bool square) {
    integer carry = 0;
    ROLLED for (int c = first; c < end; c += COLUMNS) {
        integer totals[COLUMNS + 1];
        UNROLL for (int k = 0; k <= COLUMNS; k++) totals[k] = 0;
        // A square takes each pair once: here those whose lower limb is under c / 2.
        const int to = square ? c / 2 : min(x_limbs, c + COLUMNS);
        // The limbs of x go two at a time. An odd one out is paired with a zero, at an end of y.
        const int pairs = (to - max(0, c - y_limbs + 1) + 1) / 2;
        global const limb *u = x + to - 2 * pairs, *v = y + c - (to - 2 * pairs);
        ROLLED for (int left = pairs; left > 0; left -= TERMS / 2) {
            START_SUMS
            ROLLED for (global const limb *const stop = u + 2 * min(left, TERMS / 2); u != stop; u += 2, v -= 2)
                UNROLL for (int i = 0; i < 2; i++)
                    UNROLL for (int k = 0; k < COLUMNS; k++) add_term(&high[k], &low[k], u[i], v + k - i);
            END_SUMS
        }
        if (square) {
            UNROLL for (int k = 0; k <= COLUMNS; k++) totals[k] += totals[k];
            START_SUMS
            UNROLL for (int i = 0; i < COLUMNS / 2; i++)
                UNROLL for (int k = 2 * i; k < COLUMNS; k++)
                    add_term(&high[k], &low[k], y[c / 2 + i] * (k > 2 * i ? 2 : 1), y + c / 2 + k - i);
            END_SUMS
        }
        UNROLL for (int k = 0; k < COLUMNS; k++) {
            carry += totals[k] + ((uint)(half_bit - 48 * (c + k)) < 48 ? 1l << half_bit % 48 : 0);
            totals[k] = carry & LIMB_MASK;
            carry >>= 48;
        }
        carry += totals[COLUMNS];
        UNROLL for (int g = 0; g < COLUMNS / 2; g++) {
            const wide lower = AS_WIDE(totals[2 * g]), upper = AS_WIDE(totals[2 * g + 1]);
            global word *const words = (global word *)product + 3 * (c / 2 + g);
            words[0] = NARROW(lower), words[1] = NARROW(lower >> 32 | upper << 16), words[2] = NARROW(upper >> 16);
        }
    }
}
