// The fewest bits that hold A in two's complement, its sign included; 0 for zero.

PRIMITIVE integer NAME(A_PLACE a) {
    const word sign = SIGN_OF(A);
    word top = ZERO, index = ZERO;
    OVER_WORDS for (int w = 0; w < A_WORDS; w++) {
        const word x = A(w) ^ sign, significant = MASK(x != ZERO);
        top = CHOOSE(significant, x, top);
        index = CHOOSE(significant, (word)w, index);
    }
    return AS_INTEGER(WIDEN((32 * index + 33 - LEADING_ZEROS(top)) & MASK((top | sign) != ZERO)));
}
