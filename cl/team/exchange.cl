// The collective functions of parallel/engine.cl, through an `exchange` buffer with a word of local memory for each rank.

INLINE uint team_combine(team_t team, uint x, bool largest) {
    if (team.rank == 0) *team.exchange = 0;
    team_sync(team);
    if (x && largest) atomic_max(team.exchange, x);
    if (x && !largest) atomic_or(team.exchange, x);
    team_sync(team);
    x = *team.exchange;
    team_sync(team);
    return x;
}

INLINE uint team_or(team_t team, uint x) { return team_combine(team, x, false); }
INLINE uint team_max(team_t team, uint x) { return team_combine(team, x, true); }

INLINE uint team_rotate(team_t team, uint x) {
    team.exchange[team.rank] = x;
    team_sync(team);
    x = team.exchange[(team.rank + TEAM - 1) % TEAM];
    team_sync(team);
    return x;
}

#if PTX && TEAM % 32 == 0
#include "team/votes.cl"
#else
// Each word posts the carry that it gives, 0 or 1, or that it passes on what it gets. The carry into
// word k comes from the nearest word below that does not pass; long runs are crossed 16 at a time.
#define PASSES_ON 2
INLINE uint carry_into(local const uchar *posted, int k, uint carry) {
    while (k > 0 && posted[k - 1] == PASSES_ON)
        k -= k % 16 == 0 && all(vload16(k / 16 - 1, posted) == (uchar16)PASSES_ON) ? 16 : 1;
    return k > 0 ? posted[k - 1] : carry;
}

INLINE uint team_carry(team_t team, bool generates, bool propagates, uint *carry) {
    local uchar *posted = (local uchar *)team.exchange;
    posted[team.rank] = propagates ? PASSES_ON : generates;
    team_sync(team);
    const uint mine = carry_into(posted, team.rank, *carry);
    *carry = carry_into(posted, TEAM, *carry);
    team_sync(team);
    return mine;
}
#endif
