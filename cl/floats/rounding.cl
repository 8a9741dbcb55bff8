// R = the float nearest to A * 2^scale, with so many bits of precision. A tie goes up or down by the sign of `nudge`,
// and to even if that is zero. Returns a mask of an exponent out of range, which means nothing if it WRAPS.
//
// A is shifted up by `skipped` words, so that its top word has its leading bit, bit number `down`. Word j of the window
// of packing.cl then starts at that bit of word LOWEST + j. Half an ulp is added, unless it is a tie that goes down.
#include "floats/packing.cl"

#define LOWEST (A_WORDS - 2 - FRACTION_WORDS(R))
#define LOW_WORDS MIN(ROUNDED_WORDS, FRACTION_WORDS(R) + 1)

// Rounds the low words of the window, and returns the carry out of them. `lost` has the bits below.
INLINE word OWN(round)(word *x, word lost, integer precision, integer nudge) {
    const word dropped = DROPPED(FRACTION_WORDS(R), precision);
    word different = lost, odd = ZERO;
    UNROLL for (int j = 0; j < LOW_WORDS; j++)
        different |= (x[j] & MASK_BELOW(dropped, j)) ^ BIT_AT(dropped - 1, j), odd |= x[j] & BIT_AT(dropped, j);
    const word goes_down = INTEGER_MASK(nudge < 0) | (INTEGER_MASK(nudge == 0) & MASK(odd == ZERO));
    const word adds = ~(MASK(different == ZERO) & goes_down);
    wide sum = 0;
    UNROLL for (int j = 0; j < LOW_WORDS; j++) {
        sum = (sum >> 32) + WIDEN(x[j]) + WIDEN(BIT_AT(dropped - 1, j) & adds);
        x[j] = NARROW(sum) & ~MASK_BELOW(dropped, j);
    }
    return NARROW(sum >> 32);
}

// The exponent of A * 2^scale, where `length` is the bit length of A with its sign.
#define EXPONENT(length) (AS_INTEGER(AS_WIDE(scale) + WIDEN(length)) - 2)
