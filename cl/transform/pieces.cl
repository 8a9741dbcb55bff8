// The second step of a product by NTTs: from the rows of rows.cl back to words, by interpolation and the CRT.
//
// Cut the product into pieces of L coefficients. Row r is the sum of piece j times z_r^j, so the rows are the
// values of a polynomial at distinct points, and a weighted sum of them gives each piece. The weights also undo
// the powers of two that the other steps leave behind.
//
// A coefficient is a sum of at most 49,152 products of two words. That is less than the product of the three
// primes, so its residues determine it.

// A coefficient is d0 + p0 (d1 + p1 d2), with each digit below its prime. Gives those for block `at`, and the primes.
INLINE void mixed_digits(uint digits[3][BLOCK], prime *m, global const block *rows, shape s, int at) {
    const int piece = at >> s.levels, i = at - (piece << s.levels);
    block_sum sums[3] = {EMPTY_SUM, EMPTY_SUM, EMPTY_SUM};
    UNROLL for (int k = 0; k < 3; k++) m[k] = PRIME_OF(TABLE(s, k));
    _Pragma("unroll 2") for (int row = 0; row < s.rows; row++) {
        block x[3];
        UNROLL for (int k = 0; k < 3; k++) x[k] = rows[((3 * row + k) << s.levels) + i];
        UNROLL for (int k = 0; k < 3; k++) add_term(sums + k, row, x[k], WEIGHTS(s, TABLE(s, k), piece)[row], m[k]);
    }

    // Garner's method. The primes rise, so adding one keeps a difference positive.
    block d[3];
    UNROLL for (int k = 0; k < 3; k++) {
        block x = over_word(sums + k, m[k]);
        if (k == 0) x = below_2p(x, m[0]);
        UNROLL for (int j = 0; j < k; j++) x = times(x + m[k].p - d[j], OVER_PRIME(TABLE(s, k), j), m[k].p);
        d[k] = below(x, m[k].p);
        JOIN(vstore, BLOCK)(d[k], 0, digits[k]);
    }
}

// Gives the BLOCK + 2 words that block `at` of the product sums to.
PRIMITIVE void product_block(word *words, global const block *rows, shape s, int at) {
    uint digits[3][BLOCK];
    prime m[3];
    mixed_digits(digits, m, rows, s, at);
    wide carry = 0;
    UNROLL for (int k = 0; k < BLOCK; k++) {
        wide upper = digits[1][k];
        add_product(&upper, digits[2][k], m[1].p);
        carry += digits[0][k];
        add_product(&carry, NARROW(upper), m[0].p);
        words[k] = NARROW(carry);
        carry >>= 32;
        add_product(&carry, NARROW(upper >> 32), m[0].p);
    }
    words[BLOCK] = NARROW(carry), words[BLOCK + 1] = NARROW(carry >> 32);
}
