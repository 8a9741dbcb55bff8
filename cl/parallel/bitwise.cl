// R = A & B, A | B or A ^ B, for a KIND of 0, 1 or 2, by a team.

PRIMITIVE void NAME(team_t team, R_PLACE r, A_PLACE a, B_PLACE b) {
    const word a_sign = SIGN_OF(A), b_sign = SIGN_OF(B);
    FOR_EACH_WORD(w, R_WORDS) SET_R(w, bitwise(KIND, EXTENDED(A, a_sign, w), EXTENDED(B, b_sign, w)));
    team_sync(team);
}
