// R = the mantissa of the float A, with A's fraction as its own. Returns the exponent.
#include "floats/packing.cl"

PRIMITIVE integer NAME(R_PLACE r, A_PLACE a) {
    OVER_WORDS FOR_STEPS(base, 0, FRACTION_WORDS(A), BATCH) {
        word x[BATCH];
        UNROLL for (int k = 0; k < BATCH; k++) x[k] = base + k < FRACTION_WORDS(A) ? A(base + k) : ZERO;
        UNROLL for (int k = 0; k < BATCH; k++)
            if (base + k < FRACTION_WORDS(A)) SET_R(base + k, x[k]);
    }
    SET_R(A_WORDS - 2, WHOLE_PART(A));
    SET_R(A_WORDS - 1, SIGN_OF(A));
    return EXPONENT_OF(A);
}
