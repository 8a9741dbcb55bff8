// Four warps of an NVIDIA Hopper card as the team of parallel/engine.cl. Together they can use `wgmma`, which
// is half again as fast as the tensor engine's instruction, and reads one matrix from local memory by itself. That
// matrix is kept as planes: copies of one factor's bytes in the order that `wgmma` reads; see multiply.cl.
//
// ptx.cl and portable.cl each supply team_number(), team_sync, and:
//   planes_written(team)     a team_sync after which the tensor cores see the planes
//   locate_planes(&team)     comes before a run of products
//   never(team)              false, but the compiler need not know it
//   lend(sum), take_back(&sum, lent)
//       copies of sums, for products that do not begin with the first sum
//   add_products(team, sums, blocks, count, x, first, plane)
//       sums += x y^T, `count` times: two or eight. Product p has the four words from x + 4 p, and first[p].
//       These are matrices of bytes with 32 columns: x has 64 rows, and y has 16 for each block. The
//       planes are counted in fours of words. Row n of y is four number first + n, and the one `plane` later.
//       With g = 16 (rank / 32) + rank % 32 / 4 and q = rank % 4, a rank has words q and q + 4 of row g
//       of x (in x[0] and x[2]) and of row g + 8 (x[1] and x[3]). sums[4 j + 2 e + i] is row g + 8 e with row
//       8 j + 2 q + i of y.
//
// The host defines ROUND_BLOCKS, the blocks in a round of parallel/rounder.cl; PLANE_WORDS, which the planes of any
// of the program's products fit; and WORKSPACE_WORDS, for all that a team has beside the slots.

#define OVER_ROUNDS ROLLED
#define MOST_OWNED 7
#define EACH_BLOCK(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12)

// A round's columns are posted in two parts. With this order of the ranks' words, and a gap after every sixteen
// columns, neither the writes nor the reads have bank conflicts.
#define WORD ((team.rank >> 2 & 1) + (team.rank >> 3 & 6) + (team.rank & 8) + team.rank / 64 * 16)
#define PART_AT(column) ((column) + (column) / 16 * 2)
#define PARTS_APART PART_AT(ROUND_BLOCKS * TEAM)

typedef struct { uint rank; local uint *exchange, *planes; local wide *parts; uint planes_at; } team_t;
#define JOIN_TEAM                                                                                           \
    DECLARE_LOCAL(workspaces, GROUP / TEAM * WORKSPACE_WORDS)                                               \
    const slot workspace = workspaces + team_number() * WORKSPACE_WORDS;                                    \
    const team_t team = {get_local_id(0) % TEAM, workspace + PLANE_WORDS + 4 * PARTS_APART + 32, workspace, \
                       (local wide *)(workspace + PLANE_WORDS)};

INLINE uint component(uint4 x, int k) { return k == 0 ? x.s0 : k == 1 ? x.s1 : k == 2 ? x.s2 : x.s3; }

#if PTX
#include "warpgroup/ptx.cl"
#else
#include "warpgroup/portable.cl"
#endif
#include "team/exchange.cl"
