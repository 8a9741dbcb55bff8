// The shifted sum or difference of serial/add.cl, by a team. A difference is A + ~B + 1.

#define SPAN MAX(R_WORDS, WRAPS ? 0 : MAX(REACH(A, A_SHIFT), REACH(B, B_SHIFT)) + 1)
#define OWNED MIN(MOST_OWNED, CEIL_DIV(SPAN, TEAM) | 1)  // odd, which avoids bank conflicts

PRIMITIVE word NAME(team_t team, R_PLACE r, A_PLACE a, B_PLACE b) {
    const word a_sign = SIGN_OF(A), b_sign = SIGN_OF(B);
    uint carry = SUBTRACT;
    high_bits high = {0, 0};
    FOR_EACH_ROUND(run, CEIL_DIV(SPAN, OWNED)) {
#define FOR_EACH_OWNED UNROLL for (int k = 0, w = OWNED * run; k < OWNED; k++, w++)
        word sums[OWNED], rising = 0, all = ONES;
        FOR_EACH_OWNED {
            const wide sum = WIDEN(SHIFTED(A, a_sign, w, A_SHIFT)) + (SHIFTED(B, b_sign, w, B_SHIFT) ^ MASK(SUBTRACT)) +
                rising;
            all &= sums[k] = NARROW(sum), rising = NARROW(sum >> 32);
        }
        add_carry(sums, OWNED, team_carry(team, rising, all == ONES, &carry));
        FOR_EACH_OWNED {
            if (w < R_WORDS) SET_R(w, sums[k]);
            note_high_bits(&high, sums[k], w, R_WORDS);
        }
    }
    if (WRAPS) team_sync(team);
    return MASK(!WRAPS && team_or(team, kinds(&high)) == BOTH_KINDS);
}
