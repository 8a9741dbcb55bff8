// The fewest bits that hold A in two's complement, its sign included; 0 for zero.

PRIMITIVE integer NAME(team_t team, A_PLACE a) {
    const word sign = SIGN_OF(A);
    uint length = sign & 1;
    FOR_EACH_WORD(w, A_WORDS) {
        const word x = A(w) ^ sign;
        if (x) length = 32 * w + 33 - clz(x);
    }
    return team_max(team, length);
}
