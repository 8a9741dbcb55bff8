// R = floor((A x + B y + C z) / 2^60), in one pass. With PRODUCTS = 2 there is no C z. All four numbers have one length,
// and the result has to fit. |x| + |y| and |z| are at most 2^60.
//
// As in scale.cl, a product by a negative factor is (~A + 1) * |x|, and the words above A repeat its sign.

// Takes the next word of each number, and returns that of the sum. The carry stays below 2^63.
INLINE word OWN(next)(wide *carry, const word *words, const integer *factors) {
    word lowest = ZERO;
    wide rest = 0;
    UNROLL for (int k = 0; k < PRODUCTS; k++) {
        const word x = words[k] ^ get_integer(factors[k], 2);
        wide column = WIDEN(lowest);
        add_product(&column, x, NARROW(abs(factors[k])));
        lowest = NARROW(column), rest += column >> 32;
        add_product(&rest, x, NARROW(abs(factors[k]) >> 32));
    }
    const wide sum = *carry + WIDEN(lowest);
    *carry = (sum >> 32) + rest;
    return NARROW(sum);
}

PRIMITIVE void NAME(R_PLACE r, A_PLACE a, B_PLACE b, C_PLACE c, integer x, integer y, integer z) {
    const integer factors[3] = {x, y, z};
    const word signs[3] = {SIGN_OF(A), SIGN_OF(B), SIGN_OF(C)};
    // The numbers of a gcd shrink, and two terms never give more than the larger. So a CPU ends at a word that is
    // all sign. A GPU would wait as long for the words that it skips.
    int end = R_WORDS;
#if IN_RUNS && !UNROLLED && PRODUCTS == 2
    ROLLED for (; end > 3; end -= 3) {
        word significant = ZERO;
        UNROLL for (int k = 1; k <= 4; k++) significant |= (A(end - k) ^ signs[0]) | (B(end - k) ^ signs[1]);
        if (ANY_LANE(MASK(significant != ZERO))) break;
    }
#endif
    wide carry = 0;
    UNROLL for (int k = 0; k < PRODUCTS; k++) carry += abs(factors[k]) & AS_WIDE(factors[k] >> 63);
    word below = ZERO;
    OVER_WORDS for (int base = 0; base != end; base += 3) {
        word words[3][3];
        UNROLL for (int k = 0; k < 3; k++)
            words[k][0] = A(base + k), words[k][1] = B(base + k), words[k][2] = PRODUCTS > 2 ? C(base + k) : ZERO;
        UNROLL for (int k = 0; k < 3; k++) {
            const word sum = OWN(next)(&carry, words[k], factors);
            if (k == 2 || base) SET_R(base + k - 2, funnel(below, sum, 28));
            below = sum;
        }
    }
    const word last = OWN(next)(&carry, signs, factors), top = funnel(last, OWN(next)(&carry, signs, factors), 28);
    SET_R(end - 2, funnel(below, last, 28));
    SET_R(end - 1, top);
    OVER_WORDS for (int base = end; base != R_WORDS; base += 3)
        UNROLL for (int k = 0; k < 3; k++) SET_R(base + k, SIGN(top));
}
