// Montgomery's product in 32-bit limbs, for numbers that fit a GPU's registers. montgomery.cl has the interface.
//
// It scans the product column by column, with the reduction interleaved and everything unrolled. The host defines
// EACH_COLUMN(f) as f(0) f(1) ... f(2 LIMBS - 1). A `column` is the accumulator of resident/column.cl, which sums
// products of words with their carries.
//
// Montgomery's product of two numbers that fit the limbs is less than 2^(32 LIMBS) + m. If it does not fit them, m is
// subtracted.

#define LOWEST(t) MAX(0, (t) - LIMBS + 1)
#define HIGHEST(t) MIN(t, LIMBS - 1)
#define IN_REGISTERS(name, from) word name[LIMBS]; UNROLL for (int k = 0; k < LIMBS; k++) name[k] = from[k];

// Adds column t of q times the modulus to `sum`. In the low half, that finds the word of q which clears the column.
// The high half is the result. Its words take the places of those of x that no later column needs.
#define REDUCE(t)                                                                                    \
    UNROLL for (int i = LOWEST(t); i <= HIGHEST(t - 1); i++) column_add(&sum, q[i], modulus[t - i]); \
    if (t < LIMBS) column_add(&sum, q[t % LIMBS] = column_word(sum) * NARROW(inverse), modulus[0]);  \
    else x[t % LIMBS] = column_word(sum);                                                            \
    carry = column_carry(sum);

INLINE void OWN(subtract_if_carry)(word *x, const word *modulus, wide carry) {
    integer difference = 0;
    UNROLL for (int k = 0; k < LIMBS; k++) {
        difference = (difference >> 32) + AS_INTEGER(WIDEN(x[k]) - WIDEN(modulus[k] & -NARROW(carry)));
        x[k] = NARROW(AS_WIDE(difference));
    }
}

#define PRODUCT_COLUMN(t) {                                                                         \
    column sum;                                                                                     \
    column_start(&sum, carry);                                                                      \
    UNROLL for (int i = LOWEST(t); i <= HIGHEST(t); i++) column_add(&sum, x[i], y[t - i]);          \
    REDUCE(t)                                                                                       \
}

CALLED void OWN(multiply)(word *u, const word *v, const word *m, wide inverse) {
    IN_REGISTERS(x, u) IN_REGISTERS(y, v) IN_REGISTERS(modulus, m)
    word q[LIMBS];
    wide carry = 0;
    EACH_COLUMN(PRODUCT_COLUMN)
    OWN(subtract_if_carry)(x, modulus, carry);
    UNROLL for (int k = 0; k < LIMBS; k++) u[k] = x[k];
}

// A square sums each product of two different limbs once, in a number `mixed` with its own carry, and doubles that.
#define SQUARE_COLUMN(t) {                                                                          \
    column sum;                                                                                     \
    column_start(&sum, mixed_carry);                                                                \
    UNROLL for (int i = LOWEST(t); 2 * i < t; i++) column_add(&sum, x[i], x[t - i]);                \
    const word doubled = funnel(mixed, column_word(sum), 31);                                       \
    mixed = column_word(sum), mixed_carry = column_carry(sum);                                      \
    column_start(&sum, carry + WIDEN(doubled));                                                     \
    if (t % 2 == 0) column_add(&sum, x[t / 2], x[t / 2]);                                           \
    REDUCE(t)                                                                                       \
}

CALLED void OWN(square)(word *u, const word *m, wide inverse, int times) {
    IN_REGISTERS(x, u) IN_REGISTERS(modulus, m)
    ROLLED while (times--) {
        word q[LIMBS], mixed = ZERO;
        wide carry = 0, mixed_carry = 0;
        EACH_COLUMN(SQUARE_COLUMN)
        OWN(subtract_if_carry)(x, modulus, carry);
    }
    UNROLL for (int k = 0; k < LIMBS; k++) u[k] = x[k];
}
