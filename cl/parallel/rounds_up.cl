// 1 if A / 2^SHIFT, rounded to nearest with ties to even, lies above its floor, and else 0, by a team.

#define HALF_WORD ((SHIFT - 1) / 32)
#define HALF_BIT ((SHIFT - 1) % 32)

PRIMITIVE integer NAME(team_t team, A_PLACE a) {
    const word at_half = A(HALF_WORD);
    word deciding = (SHIFTED(A, SIGN_OF(A), 0, -SHIFT) & 1) | (at_half & ((1u << HALF_BIT) - 1));
    FOR_EACH_WORD(w, HALF_WORD) deciding |= A(w);
    return at_half >> HALF_BIT & (team_or(team, deciding) != 0);
}
