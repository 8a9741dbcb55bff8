// What the primitives on floats share. bigfix/_numbers/_binary.py has the encoding: a header of two words above the
// fraction.
//
// In two's complement, the mantissa of a float lies in [1, 2) or [-2, -1). Its fraction is the stored one for either
// sign, and the header has its exponent plus BIAS, with all bits flipped if it is negative. So -2^k has the exponent k
// - 1.

#define BIAS 0x4000000000000000l
#define MAX_EXPONENT 0x1000000000000000l
#define FRACTION_WORDS(X) (X##_WORDS - 2)
#define EXPONENT_OF(X) ((integer_from_words(X(X##_WORDS - 2), X(X##_WORDS - 1)) ^ SIGN_EXTEND(SIGN_OF(X))) - BIAS)
// The whole part of the mantissa: 1, -2, or 0 for zero. The top word of any other header is far from zero.
#define WHOLE_PART(X) (MASK(X(X##_WORDS - 1) != ZERO) & (SIGN_OF(X) ^ 1))

// A number is rounded in a window of a guard word and the fraction. The precision drops the `dropped` low bits of
// that, at least 32 and fewer than 128. These give word j of their mask, and of the bit with this `position`.
#define ROUNDED_WORDS 4
#define DROPPED(fraction_words, precision) (32 * (fraction_words) + 33 - NARROW(AS_WIDE(precision)))
#define BIT_AT(position, j) (MASK((position) / 32 == (uint)(j)) & (word)1 << (position) % 32)
#define MASK_BELOW(dropped, j) \
    (MASK((dropped) / 32 > (uint)(j)) | MASK((dropped) / 32 == (uint)(j)) & BIT_AT(dropped, j) - 1)

// The header of a rounded float, and whether it is out of range. `carry` has left its fraction, which has `any` bits
// left.
#define HEADER(exponent, sign, carry) (((exponent) + BIAS ^ SIGN_EXTEND(sign)) + AS_INTEGER(WIDEN(carry)))
#define EXPONENT_STEP(sign, carry, any) \
    AS_INTEGER(WIDEN(CHOOSE(sign, MASK((any) == ZERO) & ~(carry) & 1, carry)))
#define OUT_OF_RANGE(exponent, sign, carry, any) \
    INTEGER_MASK(AS_WIDE((exponent) + EXPONENT_STEP(sign, carry, any) + MAX_EXPONENT) > 2 * MAX_EXPONENT)
