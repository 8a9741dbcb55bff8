// The sum of two floats of one length, or their difference if SUBTRACT, before it is rounded. R gets the sum of the
// mantissas with 60 more bits of fraction, at the larger exponent, which is returned.
//
// The smaller operand is floored, and its last bit is set if that dropped any. It then compares with every tie as the
// exact one does. Bits are dropped only if the exponents are over 60 apart, and then at most one leading bit cancels.
#include "floats/packing.cl"

// Word w of R starts `gap` bits above word w - 2 of the smaller mantissa, and 4 bits above that of the larger.
#define PREPARE_SUM                                                                                 \
    const integer a_exponent = EXPONENT_OF(A), b_exponent = EXPONENT_OF(B);                         \
    const word swap = INTEGER_MASK(a_exponent < b_exponent);                                        \
    const integer apart = b_exponent - a_exponent, below = SIGN_EXTEND(swap);                       \
    const integer larger_exponent = a_exponent + (apart & below), distance = (apart ^ ~below) - ~below; \
    const word far = INTEGER_MASK(distance > 32 * A_WORDS + 32);                                    \
    const word gap = CHOOSE(far, (word)(32 * A_WORDS + 32), NARROW(AS_WIDE(distance))) + 4;         \
    const word large_whole = CHOOSE(swap, WHOLE_PART(B), WHOLE_PART(A));                            \
    const word small_whole = CHOOSE(swap, WHOLE_PART(A), WHOLE_PART(B));                            \
    const word large_flip = SUBTRACT ? swap : ZERO, small_flip = SUBTRACT ? ~swap : ZERO;

// Word w of a mantissa, for any w.
#define MANTISSA(X, Y, whole, w)                                                                    \
    ((w) < 0 ? ZERO : (w) < FRACTION_WORDS(A) ? CHOOSE(swap, Y(w), X(w)) : (w) == FRACTION_WORDS(A) ? whole : SIGN(whole))
#define LARGE(w) MANTISSA(A, B, large_whole, w)
#define SMALL(w) MANTISSA(B, A, small_whole, w)
// The bits of word w of the smaller mantissa that lie below R.
#define LOST(w) (SMALL(w) & MASK_BELOW(gap, (w) + 2))
