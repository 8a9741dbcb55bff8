// Montgomery's product for a CPU, by operand scanning, with one number in each SIMD lane. montgomery.cl has the
// interface.
//
// The limbs have at most 29 bits, few enough for a column of 2 LIMBS products to fit 64 bits. So carries are delayed
// until the end.
//
// No final subtraction is needed. Let L be a quarter of 2^(LIMB * LIMBS). The base and m are below L, so Montgomery's
// product of two numbers below 2 L is less than L + m, and thus below 2 L again.

#define ROWS 6  // of products, which one pass over the sums adds
#define LAST_ROWS (LIMBS % ROWS)
#define FOR_EACH_BLOCK(step, ...)                                                                   \
    ROLLED FOR_STEPS(i, 0, LIMBS - LAST_ROWS, ROWS) OWN(step)(ROWS, i, __VA_ARGS__);                \
    if (LAST_ROWS) OWN(step)(LAST_ROWS, LIMBS - LAST_ROWS, __VA_ARGS__);

// Does sums[k + j] += x[k] y[j], for k below `rows` and j from `first`. The sums in use slide through registers.
INLINE void OWN(add_rows)(int rows, wide *sums, const word *x, const word *y, int first) {
    wide open[ROWS];
    UNROLL for (int k = 0; k < ROWS - 1; k++) if (k < rows - 1) open[k] = sums[first + k];
    ROLLED for (int j = first; j < LIMBS; j++) {
        open[rows - 1] = sums[j + rows - 1];
        UNROLL for (int k = 0; k < ROWS; k++) if (k < rows) add_product(open + k, x[k], y[j]);
        sums[j] = open[0];
        UNROLL for (int k = 0; k < ROWS - 1; k++) if (k < rows - 1) open[k] = open[k + 1];
    }
    UNROLL for (int k = 0; k < ROWS - 1; k++) if (k < rows - 1) sums[LIMBS + k] = open[k];
}

INLINE void OWN(product_rows)(int rows, int i, wide *sums, const word *u, const word *v) {
    OWN(add_rows)(rows, sums + i, u + i, v, 0);
}

// Adds rows i and up of a square: each limb times itself, and twice its products with the limbs above it.
INLINE void OWN(square_rows)(int rows, int i, wide *sums, const word *u) {
    word twice[ROWS];
    UNROLL for (int k = 0; k < ROWS; k++) if (k < rows) {
        twice[k] = u[i + k] << 1;
        UNROLL for (int j = 0; j < ROWS; j++)
            if (j >= k && j < rows) add_product(sums + 2 * i + k + j, j == k ? u[i + k] : twice[k], u[i + j]);
    }
    OWN(add_rows)(rows, sums + i, twice, u, i + rows);
}

// Adds the multiple q m that clears `rows` limbs from limb i. Each limb of q depends on the rows before it, but only on
// their first columns, so those are summed first.
INLINE void OWN(clear_rows)(int rows, int i, wide *sums, const word *m, wide inverse) {
    word q[ROWS];
    UNROLL for (int k = 0; k < ROWS; k++) if (k < rows) {
        q[k] = NARROW(sums[i + k]) * NARROW(inverse) & (uint)LIMB_MASK;
        UNROLL for (int j = 0; j < ROWS; j++) if (j < rows) add_product(sums + i + k + j, q[k], m[j]);
        sums[i + k + 1] += sums[i + k] >> LIMB;
    }
    OWN(add_rows)(rows, sums + i, q, m, rows);
}

CALLED void OWN(reduce)(word *restrict u, wide *restrict sums, const word *restrict m, wide inverse) {
    FOR_EACH_BLOCK(clear_rows, sums, m, inverse)
    wide carry = 0;
    ROLLED for (int k = 0; k < LIMBS; k++) {
        carry += sums[LIMBS + k];
        u[k] = TO_LIMB(carry);
        carry >>= LIMB;
    }
}

CALLED void OWN(multiply)(word *u, const word *v, const word *m, wide inverse) {
    wide sums[2 * LIMBS];
    ROLLED for (int k = 0; k < 2 * LIMBS; k++) sums[k] = 0;
    FOR_EACH_BLOCK(product_rows, sums, u, v)
    OWN(reduce)(u, sums, m, inverse);
}

CALLED void OWN(square)(word *u, const word *m, wide inverse, int times) {
    ROLLED while (times--) {
        wide sums[2 * LIMBS];
        ROLLED for (int k = 0; k < 2 * LIMBS; k++) sums[k] = 0;
        FOR_EACH_BLOCK(square_rows, sums, u)
        OWN(reduce)(u, sums, m, inverse);
    }
}
