// R = floor(A * 2^count), cut to R_WORDS, for a count of either sign.

PRIMITIVE void NAME(team_t team, R_PLACE r, A_PLACE a, integer count) {
    const word sign = SIGN_OF(A);
    const uint up = RAISED(count, R_WORDS);
    FOR_EACH_WORD(w, R_WORDS) {
        const int from = w + A_WORDS - up / 32;
        const wide pair = WIDEN(EXTENDED(A, sign, from)) << 32 | EXTENDED(A, sign, from - 1);
        SET_R(w, NARROW(pair << up % 32 >> 32));
    }
    team_sync(team);
}
