// R = the mantissa of the float A, with A's fraction as its own. Returns the exponent. R is A if this is IN_PLACE.
#include "floats/packing.cl"

PRIMITIVE integer NAME(R_PLACE r, A_PLACE a) {
    const integer exponent = EXPONENT_OF(A);
    const word whole = WHOLE_PART(A);
    OVER_WORDS FOR_STEPS(base, 0, IN_PLACE ? 0 : FRACTION_WORDS(A), BATCH) {
        word x[BATCH];
        UNROLL for (int k = 0; k < BATCH; k++) x[k] = base + k < FRACTION_WORDS(A) ? A(base + k) : ZERO;
        UNROLL for (int k = 0; k < BATCH; k++)
            if (base + k < FRACTION_WORDS(A)) SET_R(base + k, x[k]);
    }
    SET_R(A_WORDS - 2, whole);
    SET_R(A_WORDS - 1, SIGN(whole));
    return exponent;
}
