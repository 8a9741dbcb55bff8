// R = A if `mask` is set, and else B.

PRIMITIVE void NAME(team_t team, R_PLACE r, A_PLACE a, B_PLACE b, word mask) {
    FOR_EACH_WORD(w, R_WORDS) SET_R(w, mask ? A(w) : B(w));
    team_sync(team);
}
