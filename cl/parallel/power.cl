// The modular power of power/montgomery.cl, which rank 0 does alone.
// A program with this primitive gets a team only if the user asks for one.
#define OVER_WORDS ROLLED
#include "power/montgomery.cl"

PRIMITIVE void NAME(team_t team, R_PLACE r, A_PLACE a, B_PLACE b, C_PLACE c, global word *window_table) {
    if (IS_RANK_0) OWN(power)(r, a, b, c, window_table);
    team_sync(team);
}
