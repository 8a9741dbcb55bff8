// Each digit waits for the one before, so one member does it all. Only short divisions come here.
#include "long_division.cl"

PRIMITIVE void NAME(crew team, R_PLACE r, S_PLACE s, A_PLACE a, B_PLACE b, integer count) {
    if (LEADER) OWN(divide)(r, s, a, b, count);
    team_sync(team);
}
