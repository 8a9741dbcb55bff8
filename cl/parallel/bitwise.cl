// The operation of serial/bitwise.cl.

PRIMITIVE void NAME(team_t team, R_PLACE r, A_PLACE a, B_PLACE b) {
    const word a_sign = SIGN_OF(A), b_sign = SIGN_OF(B);
    FOR_EACH_WORD(w, R_WORDS) SET_R(w, bitwise(KIND, EXTENDED(A, a_sign, w), EXTENDED(B, b_sign, w)));
    team_sync(team);
}
