// The fewest bits that hold A in two's complement, its sign included; 0 for zero.

PRIMITIVE integer NAME(team_t team, A_PLACE a) {
    const word sign = SIGN_OF(A);
    word top = 0, index = 0;
    FOR_EACH_WORD(w, A_WORDS) if (A(w) != sign) top = A(w) ^ sign, index = w;
    return team_max(team, top ? 32 * index + 33 - clz(top) : sign & 1);
}
