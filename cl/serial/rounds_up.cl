// 1 if A / 2^SHIFT, rounded to nearest with ties to even, lies above its floor, and else 0.
// SHIFT is in [1, 32 A_WORDS].

#define HALF_WORD ((SHIFT - 1) / 32)
#define HALF_BIT ((SHIFT - 1) % 32)

PRIMITIVE integer NAME(A_PLACE a) {
    // A set half bit rounds up if the floor is odd, or if any bit below it is set too.
    word deciding = (SHIFTED(A, SIGN_OF(A), 0, -SHIFT) & 1) | (A(HALF_WORD) & ((1u << HALF_BIT) - 1));
    OVER_WORDS for (int w = 0; w < HALF_WORD; w++) deciding |= A(w);
    return AS_INTEGER(WIDEN(A(HALF_WORD) >> HALF_BIT & 1 & MASK(deciding != ZERO)));
}
