// The divsteps of ../divsteps.cl, by a team. They read only the low words, so every rank takes the same steps.
#define TEAM_PARAMETER team_t team,
#define TEAM_ARGUMENT team,
#define SYNC team_sync(team)
#define AT_A_PASS 1
#define EACH_WORD(w, words) FOR_EACH_WORD(w, words)

// The numbers are read times 16, so the results start at column 2. A column has up to three terms like that of
// scale.cl, and so is less than 2^37. A round's words are written only after the next round has read them.
INLINE word OWN(apply)(team_t team, R_PLACE r, R_PLACE s, C_PLACE c, int end, const integer (*rows)[2][3],
                       int terms) {
#define READ(k, w) ((k) < 2 ? JOIN(get_, R_PLACE)((k) ? s : r, w) : C(w))
#define WRITE(w) if ((w) >= 0 && (w) < end) SET_R(w, sums[0]), JOIN(put_, R_PLACE)(s, w, sums[1]), any |= sums[1]
    word signs[3], sums[2], any = 0;
    uint carry[2] = {0, 0}, upper[2] = {0, 0};
    UNROLL for (int k = 0; k < terms; k++) signs[k] = SIGN(READ(k, end - 1));
    int w = team.rank;
    ROLLED for (int rounds = CEIL_DIV(end + 2, TEAM); rounds; rounds--, w += TEAM) {
        wide columns[2] = {0, 0};
        UNROLL for (int k = 0; k < terms; k++) {
            word x[4];
            UNROLL for (int i = 0; i < 4; i++) x[i] = extended(READ(k, clamp(w - i, 0, end - 1)), signs[k], w - i, end);
            UNROLL for (int i = 0; i < 3; i++) x[i] = funnel(x[i + 1], x[i], 28);
            UNROLL for (int row = 0; row < 2; row++) columns[row] += scaled_column(x, w, rows[0][row][k]);
        }
        team_sync(team);
        WRITE(w - TEAM - 2);
        UNROLL for (int row = 0; row < 2; row++)
            settle_columns(team, sums + row, columns + row, 1, upper + row, carry + row);
    }
    WRITE(w - TEAM - 2);
    return MASK(team_or(team, any) != 0);
}

#include "divsteps.cl"
