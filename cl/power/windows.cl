// Left-to-right exponentiation with fixed windows of up to WINDOW bits, for montgomery.cl. The exponent is the operand
// C. The SIMD lanes of a work-item go in step, though each has its own exponent.
//
// The file that includes this one has defined:
//   OWN(multiply)(u, v, m, inverse)     sets u to Montgomery's product of u and v
//   OWN(square)(u, m, inverse, times)   squares u in that sense, so many times over

// Loads into v the power that each lane's digit selects; row k of `table` is power k + 1. A digit of 0 gives any value.
INLINE void OWN(look_up)(OWN(limb) *v, global const OWN(limb) *table, word digit) {
#if LIMB == 52
    table += (max(digit, 1u) - 1) * LIMBS;
    OVER_PAIRS ((double2 *)v)[k] = ((global const double2 *)table)[k];
#else
    uint digits[LANES];
    STORE_LANES(max(digit, (word)1) - 1, digits);
    OVER_LIMBS {
        OWN(limb) x = table[digits[0] * LIMBS + k];
        UNROLL for (int lane = 1; lane < LANES; lane++)
            x = lane_numbers() == (uint)lane ? table[digits[lane] * LIMBS + k] : x;
        v[k] = x;
    }
#endif
}

INLINE void OWN(store_row)(global OWN(limb) *row, const OWN(limb) *u) {
#if LIMB == 52
    OVER_PAIRS ((global double2 *)row)[k] = ((const double2 *)u)[k];
#else
    OVER_LIMBS row[k] = u[k];
#endif
}

// Raises u to the power C. On entry u, v and the first row of `table` hold the base, and the table has room for
// 2^WINDOW - 1 rows. An exponent of zero gives any value.
INLINE void OWN(raise)(OWN(limb) *u, OWN(limb) *v, global OWN(limb) *table, C_PLACE c, const OWN(limb) *m,
                       wide inverse) {
#if UNROLLED  // registers cannot be indexed at run time
    word exponent[C_WORDS];
    UNROLL for (int w = 0; w < C_WORDS; w++) exponent[w] = C(w);
#define EXPONENT(w) exponent[w]
#else
#define EXPONENT(w) C(w)
#endif

    int length = 32 * C_WORDS;  // of the longest exponent among the lanes
    ROLLED while (length > 32 && !ANY_LANE(MASK(EXPONENT(length / 32 - 1) != ZERO))) length -= 32;
    ROLLED while (length > 0 && !ANY_LANE(MASK(BITS_AT(EXPONENT, C_WORDS, length - 1, 1u) != ZERO))) length--;
    const int window = WINDOW_FOR(length);
    ROLLED for (int row = 1; row < (1 << window) - 1; row++) {
        OWN(multiply)(u, v, m, inverse);
        OWN(store_row)(table + row * LIMBS, u);
    }

    word started = ZERO;  // the lanes that are past their leading zeros. In the others, u means nothing.
    ROLLED for (int at = (CEIL_DIV(length, window) - 1) * window; at >= 0; at -= window) {
        const word digit = BITS_AT(EXPONENT, C_WORDS, at, (1u << window) - 1), nonzero = MASK(digit != ZERO);
        if (ANY_LANE(started)) OWN(square)(u, m, inverse, window);
        if (!ANY_LANE(nonzero)) continue;
        OWN(look_up)(v, table, digit);
        if (ANY_LANE(nonzero & ~started)) OVER_LIMBS u[k] = started ? u[k] : v[k];
        if (!ANY_LANE(~(nonzero & started))) {
            OWN(multiply)(u, v, m, inverse);
        } else if (ANY_LANE(nonzero & started)) {
            OWN(multiply)(v, u, m, inverse);
            OVER_LIMBS u[k] = nonzero & started ? v[k] : u[k];
        }
        started |= nonzero;
    }
}
