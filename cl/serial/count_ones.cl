// How many bits of the words of A are set.

PRIMITIVE integer NAME(A_PLACE a) {
    word count = ZERO;
    OVER_WORDS for (int w = 0; w < A_WORDS; w++) count += popcount(A(w));
    return AS_INTEGER(WIDEN(count));
}
