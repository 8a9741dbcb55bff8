// An NVIDIA warp as the team of parallel/engine.cl, and its tensor cores. Needs sm_80.
//
// A work-group has ROOMS neighbouring elements, each with a room of its own in local memory, and its
// warps take the rooms in turn. A bunch of up to four neighbours is read at once (stage.cl), so their
// rooms are spread out in the way that keeps the work-items from meeting in a bank.

typedef struct { uint member; } crew;

#define JOIN_TEAM const crew team = {get_local_id(0) % 32};
#define AT_ONCE MIN(ROOMS, 4)
#define BUNCHES (ROOMS / AT_ONCE)
#define WORKER ((uint)get_group_id(0) * ROOMS + ROOM % BUNCHES * AT_ONCE + ROOM / BUNCHES)
#define ROOM room
#define FOR_EACH_ELEMENT(n)                                                                         \
    ROLLED for (uint room = get_local_id(0) / 32, n; room < ROOMS; room += GROUP / 32)              \
        if ((n = first + WORKER) < last)
#define OVER_ROUNDS _Pragma("unroll 8")

INLINE void team_sync(crew team) { asm volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

INLINE uint team_or(crew team, uint x) {
    asm volatile("redux.sync.or.b32 %0,%0,0xffffffff;" : "+r"(x));
    team_sync(team);
    return x;
}

INLINE uint team_max(crew team, uint x) {
    asm volatile("redux.sync.max.u32 %0,%0,0xffffffff;" : "+r"(x));
    team_sync(team);
    return x;
}

INLINE uint team_rotate(crew team, uint x) {
    asm volatile("shfl.sync.idx.b32 %0,%0,%1,31,0xffffffff;" : "+r"(x) : "r"(team.member + 31));
    return x;
}

INLINE uint team_vote(uint vote) {
    asm volatile("{.reg .pred p; setp.ne.u32 p,%0,0; vote.sync.ballot.b32 %0,p,0xffffffff;}" : "+r"(vote));
    return vote;
}

// With a bit for each word, the machine's own adder runs the carries through the words that pass them on.
INLINE uint team_carry(crew team, bool generates, bool propagates, uint *carry) {
    const uint x = team_vote(generates), y = team_vote(generates || propagates);
    const ulong sum = (ulong)x + y + *carry;
    *carry = sum >> 32;
    return (((uint)sum ^ x ^ y) & 1u << team.member) != 0;
}

// Byte k of the result is the byte of high:low that digit k of `selector` names.
INLINE uint permute(uint low, uint high, uint selector) {
    asm("prmt.b32 %0,%0,%1,%2;" : "+r"(low) : "r"(high), "r"(selector));
    return low;
}

// sums += x y, for a 16 x 32 and a 32 x 8 matrix of bytes. With g = member / 4 and q = member % 4, a
// member has eight entries of row g of x (in s0 and s2), of row g + 8 (s1 and s3) and of column g of y;
// which eight depends on q alone. It has the sums of rows g and g + 8 with columns 2 q and 2 q + 1.
INLINE void matrix_multiply_add(crew team, uint *sums, uint4 x, uint2 y) {
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
                 "{%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                 : "r"(x.s0), "r"(x.s1), "r"(x.s2), "r"(x.s3), "r"(y.s0), "r"(y.s1));
}
