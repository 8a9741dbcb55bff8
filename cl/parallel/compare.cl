// The comparison of serial/compare.cl. The highest word that differs decides.

#define SPAN MAX(REACH(A, A_SHIFT), REACH(B, B_SHIFT))

PRIMITIVE word NAME(team_t team, A_PLACE a, B_PLACE b) {
    const word a_sign = SIGN_OF(A), b_sign = SIGN_OF(B);
    uint verdict = 0;  // twice the position from 1, plus one if A is less there
    FOR_EACH_WORD(w, SPAN) {
        const word x = SHIFTED(A, a_sign, w, A_SHIFT), y = SHIFTED(B, b_sign, w, B_SHIFT);
        if (x != y) verdict = 2 * (w + 1) + (w == SPAN - 1 ? (int)x < (int)y : x < y);
    }
    verdict = team_max(team, verdict);
    return MASK(EQUAL ? verdict == 0 : verdict & 1);
}
