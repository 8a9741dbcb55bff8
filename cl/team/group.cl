// A work-group as the team of parallel/engine.cl, in plain OpenCL 1.2.

#define MY_ROOM 0
#define OVER_ROUNDS ROLLED
#define MOST_OWNED 3

#if TEAM == 1  // as on a CPU

typedef struct { uint member; } crew;
#define JOIN_TEAM const crew team = {0};
#define WORKER item
// Neighbouring elements share the lines of the cache.
#define SHARE CEIL_DIV(last - first, items)
#define FOR_EACH_ELEMENT(n) for (uint n = first + WORKER * SHARE, stop = min(n + SHARE, last); n < stop; n++)

INLINE void team_sync(crew team) {}
INLINE uint team_or(crew team, uint x) { return x; }
INLINE uint team_max(crew team, uint x) { return x; }
INLINE uint team_rotate(crew team, uint x) { return x; }

INLINE uint team_carry(crew team, bool generates, bool propagates, uint *carry) {
    const uint mine = *carry;
    *carry = propagates ? mine : generates;
    return mine;
}

#else

typedef struct { uint member; local uint *board; } crew;
#define JOIN_TEAM local uint board[TEAM]; const crew team = {get_local_id(0), board};
#define WORKER ((uint)get_group_id(0))
#define FOR_EACH_ELEMENT(n) ROLLED for (uint n = first + WORKER; n < last; n += get_num_groups(0))

INLINE void team_sync(crew team) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
#include "team/board.cl"

#endif
