// Schoolbook products in limbs of 52 bits, for multiply.cl. AVX-512 IFMA adds the low or the high half of such a
// product to a 64-bit sum in one instruction. Without IFMA, as in the tests, plain products imitate it. The host
// defines COLUMNS, an even number of columns that are summed at once.
//
// A number is extended by its sign to whole limbs, which are then multiplied as unsigned. So the other factor is taken
// off again above a negative one, as in product.cl. The shorter factor has at most 1,000 limbs, which keeps a column
// below 2^63.

typedef wide limb;
#define LIMB_BITS 52
#define LIMB_MASK 0xfffffffffffffl
#define LIMBS_IN(words) CEIL_DIV(32 * (words), 52)
#define FIRST_LIMB(shift) ((shift) < 87 ? 0 : ((shift) - 87) / 104 * 2)

#if IFMA
#define FULL_WIDTH __attribute__((min_vector_width(512)))
#else
#define FULL_WIDTH
#endif

INLINE FULL_WIDTH void add_term(wide *high, wide *low, limb x, limb y) {
#if IFMA
    __asm__("vpmadd52luq %2, %1, %0" : "+v"(*low) : "v"(x), "v"(y));
    __asm__("vpmadd52huq %2, %1, %0" : "+v"(*high) : "v"(x), "v"(y));
#else
    *low += x * y & LIMB_MASK, *high += mul_hi(x << 12, y);
#endif
}

// Eight limbs fill thirteen words. Up to seven more limbs are written past the end.
#define UNPACK(limbs, X)                                                                            \
    {                                                                                               \
        const word sign = SIGN_OF(X);                                                               \
        ROLLED for (int g = 0; g < CEIL_DIV(X##_LIMBS, 8); g++) {                                   \
            wide words[14] = {0};                                                                   \
            UNROLL for (int k = 0; k < 13; k++)                                                     \
                words[k] = WIDEN(k < X##_WORDS % 13 || g < X##_WORDS / 13 ? X(13 * g + k) : sign);  \
            UNROLL for (int k = 0; k < 8; k++) {                                                    \
                const int w = 52 * k / 32, down = 52 * k % 32;                                      \
                const wide bits = (words[w] | words[w + 1] << 32) >> down;                          \
                (limbs)[8 * g + k] = (down > 12 ? bits | words[w + 2] << 64 - down : bits) & LIMB_MASK; \
            }                                                                                       \
        }                                                                                           \
    }

// A word that lies within one limb reads the next one too, but keeps nothing of it.
INLINE word product_word(global const limb *product, int t) {
    const uint at = 32u * t / 52, down = 32u * t % 52;
    return NARROW(product[at] >> down | product[at + 1] << 52 - down);
}

// Writes limbs to their own indices in `product`, and up to COLUMNS past `end`. y has COLUMNS zeros on either side.
INLINE FULL_WIDTH void sum_columns(global limb *product, global const limb *x, int x_limbs, global const limb *y,
                                   int y_limbs, int first, int end, int half_bit, bool square) {
    const wide x_sign = -(x[x_limbs - 1] >> 51), y_sign = -(y[y_limbs - 1] >> 51);
    integer carry = 0;
    ROLLED for (int c = first; c < end; c += COLUMNS) {
        wide high[COLUMNS], low[COLUMNS];
        UNROLL for (int k = 0; k < COLUMNS; k++) high[k] = low[k] = 0;
        // A square takes each pair once: here those whose lower limb is under c / 2.
        const int to = square ? c / 2 : min(x_limbs, c + COLUMNS);
        const int from = max(0, c - y_limbs + 1);
        ROLLED for (global const limb *u = x + from, *v = y + (c - from), *const stop = x + to; u < stop; u++, v--)
            UNROLL for (int k = 0; k < COLUMNS; k++) add_term(&high[k], &low[k], *u, v[k]);
        if (square)
            UNROLL for (int k = 0; k < COLUMNS; k++) {
                UNROLL for (int i = 0; i < COLUMNS / 2; i++)
                    if (k > 2 * i) add_term(&high[k], &low[k], y[c / 2 + i], y[c / 2 + k - i]);
                high[k] += high[k], low[k] += low[k];
                if (k % 2 == 0) add_term(&high[k], &low[k], y[(c + k) / 2], y[(c + k) / 2]);
            }
        UNROLL for (int k = 0; k < COLUMNS; k++) {
            if (c + k >= x_limbs) low[k] -= y[c + k - x_limbs] & x_sign;
            if (c + k >= y_limbs) low[k] -= x[c + k - y_limbs] & y_sign;
            carry += AS_INTEGER(low[k]) + ((uint)(half_bit - 52 * (c + k)) < 52 ? 1l << half_bit % 52 : 0);
            product[c + k] = AS_WIDE(carry) & LIMB_MASK;
            carry = (carry >> 52) + AS_INTEGER(high[k]);
        }
    }
}
