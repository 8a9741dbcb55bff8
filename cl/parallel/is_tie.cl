// The test of floats/is_tie.cl, by a team.
#include "floats/is_tie.cl"

PRIMITIVE word NAME(team_t team, A_PLACE a, integer precision) {
    const word tie = OWN(is_tie)(a, precision);
    team_sync(team);
    return tie;
}
