// The rounding of floats/rounding.cl, by one work-item.
#include "floats/rounding.cl"

// `length` is that of A. In the `usual` case no word is skipped, so no index has to wait until run time.
INLINE word OWN(pack)(R_PLACE r, A_PLACE a, integer scale, integer precision, integer nudge,
                      word length, word up, bool usual) {
#if UNROLLED
    word copy[A_WORDS];
    if (!usual) UNROLL for (int w = 0; w < A_WORDS; w++) copy[w] = A(w);
#define SOURCE(w) copy[w]
#else
#define SOURCE(w) A(w)
#endif
#define TAKE(x, w)                                                                                  \
    if (usual) x = (w) < 0 ? ZERO : A(w);                                                           \
    else GATHER(x, sign, (w) - skipped[lane], alike)
    const word sign = SIGN_OF(A), down = (length + 30) % 32;
    uint skipped[LANES];
    STORE_LANES(up, skipped);
    const bool alike = !ANY_LANE(MASK(up != skipped[0]));

    word lost = ZERO, low, high, x[LOW_WORDS], any = ZERO;
    OVER_WORDS for (int w = 0; w < LOWEST; w++) {
        TAKE(low, w)
        lost |= low;
    }
    TAKE(low, LOWEST)
    lost |= low & ((word)1 << down) - 1;
    UNROLL for (int j = 0; j < LOW_WORDS; j++, low = high) {
        TAKE(high, LOWEST + j + 1)
        x[j] = FUNNEL(low, high, down);
    }
    word carry = OWN(round)(x, lost, precision, nudge);
    UNROLL for (int j = 1; j < LOW_WORDS; j++) SET_R(j - 1, x[j]), any |= x[j];
    OVER_WORDS for (int j = LOW_WORDS; j <= FRACTION_WORDS(R); j++, low = high) {
        TAKE(high, LOWEST + j + 1)
        const word sum = FUNNEL(low, high, down) + carry;
        SET_R(j - 1, sum);
        any |= sum, carry &= MASK(sum == ZERO);
    }
    const word kept = MASK(length != ZERO);
    UNROLL for (int k = 0; k < 2; k++)
        SET_R(R_WORDS - 2 + k, get_integer(HEADER(EXPONENT(length), sign, carry), k) & kept);
    return OUT_OF_RANGE(EXPONENT(length), sign, carry, any) & kept;
}

PRIMITIVE word NAME(R_PLACE r, A_PLACE a, integer scale, integer precision, integer nudge) {
    const word sign = SIGN_OF(A);
    word top = A(A_WORDS - 1) ^ sign, index = A_WORDS - 1;
    if (ANY_LANE(MASK(top == ZERO))) {
        top = index = ZERO;
        OVER_WORDS for (int w = 0; w < A_WORDS; w++) {
            const word x = A(w) ^ sign, significant = MASK(x != ZERO);
            top = CHOOSE(significant, x, top), index = CHOOSE(significant, (word)w, index);
        }
    }
    const word nonzero = MASK((top | sign) != ZERO), length = (32 * index + 33 - clz(top)) & nonzero;
    const word up = (A_WORDS - (length + 30) / 32) & nonzero;
    if (ANY_LANE(MASK(up != ZERO))) return OWN(pack)(r, a, scale, precision, nudge, length, up, false);
    return OWN(pack)(r, a, scale, precision, nudge, length, up, true);
}
