// The warp of warp.cl, on an NVIDIA card. The host defines SM_75 for Turing, which lacks three instructions of sm_80:
// `redux`, `cp.async` and the larger shapes of `mma`.
#include "ballot.cl"

typedef struct { uint rank; } team_t;
#define JOIN_TEAM const team_t team = {get_local_id(0) % 32};

INLINE void team_sync(team_t team) { asm volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

INLINE uint team_combine(team_t team, uint x, bool largest) {
#if SM_75
    UNROLL for (int distance = 16; distance; distance /= 2) {
        uint other;
        asm volatile("shfl.sync.bfly.b32 %0,%1,%2,31,0xffffffff;" : "=r"(other) : "r"(x), "r"(distance));
        x = largest ? max(x, other) : x | other;
    }
#else
    if (largest) asm volatile("redux.sync.max.u32 %0,%0,0xffffffff;" : "+r"(x));
    else asm volatile("redux.sync.or.b32 %0,%0,0xffffffff;" : "+r"(x));
#endif
    team_sync(team);
    return x;
}

INLINE uint team_or(team_t team, uint x) { return team_combine(team, x, false); }
INLINE uint team_max(team_t team, uint x) { return team_combine(team, x, true); }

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
#if SM_75
    // The registers of the large shape are those of four small ones: two halves of the rows by two of the depth.
#define QUARTER(row, left, right)                                                                   \
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32." BYTES "." BYTES ".s32 {%0,%1},{%2},{%3},{%0,%1};" \
                 : "+r"(sums[2 * row]), "+r"(sums[2 * row + 1]) : "r"(left), "r"(right))
    QUARTER(0, x.s0, y.s0);
    QUARTER(1, x.s1, y.s0);
    QUARTER(0, x.s2, y.s1);
    QUARTER(1, x.s3, y.s1);
#else
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32." BYTES "." BYTES ".s32 "
                 "{%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                 : "r"(x.s0), "r"(x.s1), "r"(x.s2), "r"(x.s3), "r"(y.s0), "r"(y.s1));
#endif
}
