// A mask of whether A lies halfway between two floats of its own length and this precision. Unless A is zero, its top
// word has its leading bit. This reads only a few words, so every rank of a team does the same.
#include "floats/packing.cl"

INLINE word OWN(is_tie)(A_PLACE a, integer precision) {
    if (!ANY_LANE(MASK(A(0) << 1 == ZERO))) return ZERO;  // a tie ends in at least 31 zeros
    const word down = 31 - LEADING_ZEROS((A(A_WORDS - 1) ^ SIGN_OF(A)) | 1);
    const word dropped = DROPPED(FRACTION_WORDS(A), precision);
    word different = A(0) & ((word)1 << down) - 1;
    UNROLL for (int j = 0; j < MIN(ROUNDED_WORDS, A_WORDS - 1); j++)
        different |= (funnel_by(A(j), A(j + 1), down) & MASK_BELOW(dropped, j)) ^ BIT_AT(dropped - 1, j);
    return MASK(different == ZERO);
}
