// Four warps of an NVIDIA Hopper card as the team of parallel/engine.cl. Together they can use `wgmma`, which
// is nearly twice as fast as the tensor engine's instruction, and reads one matrix from local memory by itself.
//
// ptx.cl and portable.cl each supply team_sync, and:
//   planes_written(team)     a team_sync after which the tensor cores see the planes
//   start_products(team, sums, blocks, x, first, plane)
//       sums += x y^T, for matrices of bytes with 32 columns: x has 64 rows, and y has 16 for each of up to
//       MOST_BLOCKS blocks. Row n of y is the four words at first + 4 n, and the four that lie `plane` words later.
//       With g = 16 (member / 32) + member % 32 / 4 and q = member % 4, a member has words q and q + 4 of row g
//       of x (in s0 and s2) and of row g + 8 (s1 and s3). sums[4 j + 2 e + i] is row g + 8 e with row
//       8 j + 2 q + i of y.
//   await_products(sums, blocks)
//       the sums may be used only after this
//
// The host defines PLANE_WORDS, which the planes of any of the program's products fit.

#define OVER_ROUNDS ROLLED
#define MOST_BLOCKS 8
#define SUMS_ROW 36  // 32 sums, and enough of a gap that the members do not meet in a bank
#define DESK_WORDS (TEAM + 33 * SUMS_ROW + 28 + PLANE_WORDS)  // DESK_WORDS in _tensor_engines.py

typedef struct { uint member; local uint *board, *planes, *sums; } crew;
#define JOIN_TEAM                                                                                   \
    DECLARE_LOCAL(desks, GROUP / TEAM * DESK_WORDS)                                                 \
    const room desk = desks + (uint)get_local_id(0) % GROUP / TEAM * DESK_WORDS;                    \
    const crew team = {get_local_id(0) % TEAM, desk, desk + TEAM, desk + TEAM + PLANE_WORDS};

#if PTX
#include "warpgroup/ptx.cl"
#else
#include "warpgroup/portable.cl"
#endif
#include "team/board.cl"
