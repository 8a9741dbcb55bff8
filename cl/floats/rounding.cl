// R = the float nearest to A * 2^scale, with so many bits of precision. A tie goes up or down by the sign of `nudge`,
// and to even if that is zero. Returns a mask of an exponent out of range, which means nothing if it WRAPS.
//
// A is shifted up by `skipped` words, so that its top word has its leading bit, bit number `down`. Word j of the window
// of packing.cl then starts at that bit of word LOWEST + j. Half an ulp is added, unless it is a tie that goes down.
#include "floats/packing.cl"

#define LOWEST (A_WORDS - 2 - FRACTION_WORDS(R))
#define LOW_WORDS MIN(ROUNDED_WORDS + 1, FRACTION_WORDS(R) + 1)  // with one more word, a carry seldom leaves them

// A mask of whether to add the half, from the bits that differ from a tie's, and the lowest bit that is kept.
#define ADDS_HALF(different, odd, nudge) \
    (MASK((different) != ZERO) | INTEGER_MASK(nudge > 0) | INTEGER_MASK(nudge == 0) & MASK((odd) != ZERO))

// The exponent of A * 2^scale, where `length` is the bit length of A with its sign.
#define EXPONENT(length) (AS_INTEGER(AS_WIDE(scale) + WIDEN(length)) - 2)
