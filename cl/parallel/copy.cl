// R = A, from one place to another. Each rank has eight reads under way at once.

PRIMITIVE void NAME(team_t team, R_PLACE r, A_PLACE a) {
    FOR_STEPS(base, 0, R_WORDS, 8 * TEAM) {
        const int w = base + team.rank;
        word x[8];
        UNROLL for (int k = 0; k < 8; k++) x[k] = w + k * TEAM < R_WORDS ? A(w + k * TEAM) : ZERO;
        UNROLL for (int k = 0; k < 8; k++)
            if (w + k * TEAM < R_WORDS) SET_R(w + k * TEAM, x[k]);
    }
    team_sync(team);
}
