// The sum of serial/add.cl. A difference is A + ~B + 1.

#define SPAN MAX(R_WORDS, MAX(REACH(A, A_SHIFT), REACH(B, B_SHIFT)) + 1)

PRIMITIVE word NAME(crew team, R_PLACE r, A_PLACE a, B_PLACE b) {
    const word a_sign = SIGN_OF(A), b_sign = SIGN_OF(B);
    uint carry = SUBTRACT;
    high_bits high = {0, 0};
    FOR_EACH_ROUND(w, SPAN) {
        const word x = SHIFTED(A, a_sign, w, A_SHIFT);
        word sum = x + (SHIFTED(B, b_sign, w, B_SHIFT) ^ MASK(SUBTRACT));
        sum += team_carry(team, sum < x, sum == ONES, &carry);
        if (w < R_WORDS) SET_R(w, sum);
        note_high_bits(&high, sum, w, R_WORDS);
    }
    return MASK(team_or(team, kinds(&high)) == BOTH_KINDS);
}
