// The divsteps of serial/divsteps.cl. They read only the low words, so every rank takes the same steps.
#include "divsteps.cl"

PRIMITIVE integer NAME(team_t team, A_PLACE a, B_PLACE b, integer lead, integer *u, integer *v, integer *q,
                       integer *r) {
    lead = OWN(sixty)(a, b, lead, u, v, q, r);
    team_sync(team);
    return lead;
}
