// A work-group as the team of parallel/engine.cl, in plain OpenCL 1.2.

#define MY_SLOT 0
#define OVER_ROUNDS ROLLED
#define MOST_OWNED 3

#if TEAM == 1  // as on a CPU

typedef struct { uint rank; } team_t;
#define JOIN_TEAM const team_t team = {0};
#define WORKER item
// Neighbouring elements share the lines of the cache.
#define SHARE CEIL_DIV(last - first, items)
#define FOR_EACH_ELEMENT(n) for (uint n = first + WORKER * SHARE, stop = min(n + SHARE, last); n < stop; n++)

INLINE void team_sync(team_t team) {}
INLINE uint team_or(team_t team, uint x) { return x; }
INLINE uint team_max(team_t team, uint x) { return x; }
INLINE uint team_rotate(team_t team, uint x) { return x; }

INLINE uint team_carry(team_t team, bool generates, bool propagates, uint *carry) {
    const uint mine = *carry;
    *carry = propagates ? mine : generates;
    return mine;
}

#else

typedef struct { uint rank; local uint *exchange; } team_t;
#define JOIN_TEAM local uint exchange[TEAM]; const team_t team = {get_local_id(0), exchange};
#define WORKER ((uint)get_group_id(0))
#define FOR_EACH_ELEMENT(n) ROLLED for (uint n = first + WORKER; n < last; n += get_num_groups(0))

INLINE void team_sync(team_t team) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
#include "team/exchange.cl"

#endif
