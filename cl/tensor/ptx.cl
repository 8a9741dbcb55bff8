// The warp of warp.cl, on an NVIDIA card of sm_80 or later.
#include "ballot.cl"

typedef struct { uint rank; } team_t;
#define JOIN_TEAM const team_t team = {get_local_id(0) % 32};

INLINE void team_sync(team_t team) { asm volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

INLINE uint team_or(team_t team, uint x) {
    asm volatile("redux.sync.or.b32 %0,%0,0xffffffff;" : "+r"(x));
    team_sync(team);
    return x;
}

INLINE uint team_max(team_t team, uint x) {
    asm volatile("redux.sync.max.u32 %0,%0,0xffffffff;" : "+r"(x));
    team_sync(team);
    return x;
}

INLINE uint team_rotate(team_t team, uint x) {
    asm volatile("shfl.sync.idx.b32 %0,%0,%1,31,0xffffffff;" : "+r"(x) : "r"(team.rank + 31));
    return x;
}

INLINE uint team_vote(team_t team, uint vote) { return ballot(vote); }

#ifdef SIGNED_BYTES
#define BYTES "s8"
#else
#define BYTES "u8"
#endif

INLINE void matrix_multiply_add(team_t team, uint *sums, uint4 x, uint2 y) {
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32." BYTES "." BYTES ".s32 "
                 "{%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                 : "r"(x.s0), "r"(x.s1), "r"(x.s2), "r"(x.s3), "r"(y.s0), "r"(y.s1));
}
