// An NVIDIA warp as the team of parallel/engine.cl, and its tensor cores.

// Beside the team's functions, ptx.cl and portable.cl each supply:
//   team_vote(team, vote)    a word with bit m set if rank m votes true
//   matrix_multiply_add(team, sums, x, y)
//                            sums += x y, for a 16 x 32 and a 32 x 8 matrix of bytes. With g = rank / 4 and
//                            q = rank % 4, a rank has eight entries of row g of x (in s0 and s2), of row
//                            g + 8 (s1 and s3) and of column g of y; which eight depends on q alone. It has the
//                            sums of rows g and g + 8 with columns 2 q and 2 q + 1.
#if PTX
#include "tensor/ptx.cl"
#else
#include "tensor/portable.cl"
#endif

INLINE uint team_number(void) { return (uint)get_local_id(0) % GROUP / TEAM; }

#define OVER_ROUNDS _Pragma("unroll 2")
#define MOST_OWNED 7

// With a bit for each word, the machine's own adder runs the carries through the words that pass them on.
INLINE uint team_carry(team_t team, bool generates, bool propagates, uint *carry) {
    const uint x = team_vote(team, generates), y = team_vote(team, generates || propagates);
    const ulong sum = (ulong)x + y + *carry;
    *carry = sum >> 32;
    return (((uint)sum ^ x ^ y) & 1u << team.rank) != 0;
}
