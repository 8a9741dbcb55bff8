// The rounding of floats/rounding.cl, by one work-item.
#include "floats/rounding.cl"

// Word w of A, shifted `up` by whole words. In the `usual` case that is by none, so no index has to wait until run
// time.
#if UNROLLED
#define SOURCE(w) copy[w]
#define COPY_A word copy[A_WORDS]; if (!usual) UNROLL for (int w = 0; w < A_WORDS; w++) copy[w] = A(w);
#else
#define SOURCE(w) A(w)
#define COPY_A
#endif
#define PREPARE_TO_TAKE                                                                             \
    COPY_A                                                                                          \
    uint skipped[LANES];                                                                            \
    STORE_LANES(up, skipped);                                                                       \
    const bool alike = !ANY_LANE(MASK(up != skipped[0]));
#define TAKE(x, w)                                                                                  \
    if (usual) x = (w) < 0 ? ZERO : A(w);                                                           \
    else GATHER(x, sign, (w) - skipped[lane], alike)

// Reads the words that the low words of the window overlap. Returns zero only if all below them are zero.
INLINE word OWN(take_low)(word *taken, A_PLACE a, word sign, word up, bool usual) {
    PREPARE_TO_TAKE
    word lost = ZERO, x;
    OVER_WORDS for (int w = LOWEST - 1; w >= 0 && (UNROLLED || ANY_LANE(MASK(lost == ZERO))); w--) {
        TAKE(x, w)
        lost |= x;
    }
    UNROLL for (int j = 0; j <= LOW_WORDS; j++) TAKE(taken[j], LOWEST + j)
    return lost;
}

// Rounds the low words of the window, and returns the carry out of them. `lost` has the bits below.
INLINE word OWN(round)(word *x, word lost, integer precision, integer nudge) {
    const word dropped = DROPPED(FRACTION_WORDS(R), precision);
    word different = lost, odd = ZERO;
    UNROLL for (int j = 0; j < MIN(ROUNDED_WORDS, LOW_WORDS); j++)
        different |= (x[j] & MASK_BELOW(dropped, j)) ^ BIT_AT(dropped - 1, j), odd |= x[j] & BIT_AT(dropped, j);
    const word adds = ADDS_HALF(different, odd, nudge);
    wide sum = 0;
    UNROLL for (int j = 0; j < LOW_WORDS; j++) {
        sum = (sum >> 32) + WIDEN(x[j]) + WIDEN(j < ROUNDED_WORDS ? BIT_AT(dropped - 1, j) & adds : ZERO);
        x[j] = NARROW(sum) & ~(j < ROUNDED_WORDS ? MASK_BELOW(dropped, j) : ZERO);
    }
    return NARROW(sum >> 32);
}

// Writes the rest of the window plus the carry, which it passes on. Returns the bits of all those words.
// The `usual` case has no carry either.
INLINE word OWN(put_high)(R_PLACE r, A_PLACE a, word sign, word up, word down, word low, word *carry, bool usual) {
    PREPARE_TO_TAKE
    word any = ZERO, high;
    OVER_WORDS for (int j = LOW_WORDS; j <= FRACTION_WORDS(R); j++, low = high) {
        TAKE(high, LOWEST + j + 1)
        const word sum = funnel_by(low, high, down) + (usual ? ZERO : *carry);
        SET_R(j - 1, sum);
        any |= sum;
        if (!usual) *carry &= MASK(sum == ZERO);
    }
    return any;
}

PRIMITIVE word NAME(R_PLACE r, A_PLACE a, integer scale, integer precision, integer nudge) {
    const word sign = SIGN_OF(A);
    word top = A(A_WORDS - 1) ^ sign, index = A_WORDS - 1;
    if (ANY_LANE(MASK(top == ZERO))) {
#if UNROLLED
        top = index = ZERO;
        UNROLL for (int w = 0; w < A_WORDS; w++) {
            const word x = A(w) ^ sign, significant = MASK(x != ZERO);
            top = CHOOSE(significant, x, top), index = CHOOSE(significant, (word)w, index);
        }
#else
        ROLLED for (int w = A_WORDS - 2; w >= 0 && ANY_LANE(MASK(top == ZERO)); w--) {
            const word empty = MASK(top == ZERO);
            top = CHOOSE(empty, A(w) ^ sign, top), index = CHOOSE(empty, (word)w, index);
        }
#endif
    }
    const word nonzero = MASK((top | sign) != ZERO), length = (32 * index + 33 - LEADING_ZEROS(top)) & nonzero;
    const word up = (A_WORDS - (length + 30) / 32) & nonzero, down = (length + 30) % 32;
    const bool usual = !ANY_LANE(MASK(up != ZERO));

    // The rounding must stay outside these branches. Where both arms of one apply the same mask, NVIDIA's assembler
    // (CUDA 13.0) may compute a part of that mask in one arm only, and read the register in both.
    word taken[LOW_WORDS + 1], x[LOW_WORDS], any = ZERO;
    const word lost = usual ? OWN(take_low)(taken, a, sign, up, true) : OWN(take_low)(taken, a, sign, up, false);
    UNROLL for (int j = 0; j < LOW_WORDS; j++) x[j] = funnel_by(taken[j], taken[j + 1], down);
    word carry = OWN(round)(x, lost | taken[0] & ((word)1 << down) - 1, precision, nudge);
    UNROLL for (int j = 1; j < LOW_WORDS; j++) SET_R(j - 1, x[j]), any |= x[j];
    if (usual && !ANY_LANE(MASK(carry != ZERO))) any |= OWN(put_high)(r, a, sign, up, down, taken[LOW_WORDS], &carry, true);
    else any |= OWN(put_high)(r, a, sign, up, down, taken[LOW_WORDS], &carry, false);

    UNROLL for (int k = 0; k < 2; k++)
        SET_R(R_WORDS - 2 + k, get_integer(HEADER(EXPONENT(length), sign, carry), k) & nonzero);
    return OUT_OF_RANGE(EXPONENT(length), sign, carry, any) & nonzero;
}
