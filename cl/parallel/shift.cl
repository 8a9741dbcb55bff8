// R = floor(A * 2^count), cut to R_WORDS, for a count of either sign.

PRIMITIVE void NAME(crew team, R_PLACE r, A_PLACE a, integer count) {
    const word sign = SIGN_OF(A);
    const int down = -(int)clamp(count, (integer)(-32 * A_WORDS), (integer)(32 * R_WORDS));
    FOR_EACH_WORD(w, R_WORDS) {
        const int from = w + (down >> 5);
        const wide pair = WIDEN(EXTENDED(A, sign, from + 1)) << 32 | EXTENDED(A, sign, from);
        SET_R(w, NARROW(pair >> (down & 31)));
    }
    team_sync(team);
}
