// Multiplies the residues of a matrix product with `mma.sync`. planes.cl has the layout, and karatsuba.cl the
// parameters.
//
// A work-group sums one tile of 128 by 128 for one prime, and each of four warps 64 by 64 of it. With fewer WARPS, as
// in the tests, a warp takes several of those quarters in turn. The pipeline has three stages in local memory: one pair
// of operand tiles is multiplied while the next two arrive.
#define SIGNED_BYTES
#include "matrix/planes.cl"
#include "matrix/karatsuba.cl"
#include "tensor/operand_tiles.cl"

#define FOR_EACH_PIECE(k, mine)                                                                     \
    UNROLL for (uint k = 0, mine = 16 * (uint)get_local_id(0); k < PIECES; k++, mine += 16 * 32 * WARPS)
#define PIECES (OPERAND_TILE / (16 * 32 * WARPS))

// Starts to fetch a pair of operand tiles. Without asynchronous copies they wait in registers until `land` stores them,
// so that the products between need not wait.
INLINE void fetch(slot to, uint4 *held, global const uchar *a, global const uchar *b) {
    FOR_EACH_PIECE(k, mine) {
#if COPIES_ASYNCHRONOUSLY
        COPY(to + mine / 4, a + mine);
        COPY(to + (OPERAND_TILE + mine) / 4, b + mine);
#else
        held[2 * k] = *(global const uint4 *)(a + mine), held[2 * k + 1] = *(global const uint4 *)(b + mine);
#endif
    }
}

INLINE void land(slot to, const uint4 *held) {
#if !COPIES_ASYNCHRONOUSLY
    FOR_EACH_PIECE(k, mine) {
        *(local uint4 *)(to + mine / 4) = held[2 * k];
        *(local uint4 *)(to + (OPERAND_TILE + mine) / 4) = held[2 * k + 1];
    }
#endif
}

kernel __attribute__((reqd_work_group_size(32 * WARPS, 1, 1)))
void multiply(PRODUCT_PARAMETERS) {
    JOIN_TEAM
    DECLARE_LOCAL(operands, 3 * 2 * OPERAND_TILE / 4)
    const uint task = first_task + get_group_id(0), tiles = a_tiles * b_tiles;
    const uint matrix = task / tiles / count, prime = task / tiles % count, p = PRIME_OF(ratios, prime);
    const uint a_tile = matrix * a_tiles + task % a_tiles, b_tile = task % tiles / a_tiles;
    a += OPERAND_TILE_AT(a_strides, a_tile, 0, prime, 0),
    b += OPERAND_TILE_AT(b_strides, matrix * b_tiles + b_tile, 0, prime, 0);
    out += SUMS_AT(out_strides, (ulong)a_tile * b_tiles + b_tile, 0, prime);

    ROLLED for (uint warp = (uint)get_local_id(0) / 32, turn = 0; turn < 4 / WARPS; warp++, turn++) {
        uint sums[4][32] = {0}, stage = 0, next_plane = 0, next_step = 0;
        uint4 held[2 * PIECES];
#define STAGE(stage) (operands + (stage) * (2 * OPERAND_TILE / 4))
#define FETCH_NEXT(stage)                                                       \
        if (next_plane < 3)                                                     \
            fetch(STAGE(stage), held,                                           \
                  a + OPERAND_TILE_AT(a_strides, 0, next_step, 0, next_plane),  \
                  b + OPERAND_TILE_AT(b_strides, 0, next_step, 0, next_plane)); \
        END_COPIES;                                                             \
        if (++next_step == depth_steps) next_step = 0, next_plane++;
        if (turn) barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint ahead = 0; ahead < 2; ahead++) {
            FETCH_NEXT(ahead)
            land(STAGE(ahead), held);
        }
        ROLLED for (uint plane = 0;; plane++) {
            ROLLED for (uint step = 0; step < depth_steps; step++, stage = stage == 2 ? 0 : stage + 1) {
                AWAIT_ALL_BUT_THE_LAST_COPIES;
                barrier(CLK_LOCAL_MEM_FENCE);
                FETCH_NEXT(stage ? stage - 1 : 2)
                const slot now = STAGE(stage);
                UNROLL for (uint k = 0; k < 4; k += 2) {
                    uint4 x[4], y[4];
                    UNROLL for (uint t = 0; t < 4; t++) {
                        x[t] = load_fragments(team, now + CORE_AT(warp / 2 * 8 + 2 * t, k) / 4,
                                              CORE_AT(1, 0), CORE_AT(0, 1));
                        y[t] = load_fragments(team, now + (OPERAND_TILE + CORE_AT(warp % 2 * 8 + 2 * t, k)) / 4,
                                              CORE_AT(0, 1), CORE_AT(1, 0));
                    }
                    UNROLL for (uint i = 0; i < 4; i++)
                        UNROLL for (uint j = 0; j < 8; j++)
                            matrix_multiply_add(team, sums[i] + 4 * j, x[i], j % 2 ? y[j / 2].hi : y[j / 2].lo);
                }
                land(STAGE(stage ? stage - 1 : 2), held);
            }
            if (plane == 2) break;
            const int2 ratio = RATIO_OF(ratios, prime, plane);
            UNROLL for (uint t = 0; t < 128; t++) sums[t / 32][t % 32] = times_mod(sums[t / 32][t % 32], ratio, p);
        }
        const int2 one = RATIO_OF(ratios, prime, 2);
        UNROLL for (uint t = 0; t < 16; t++) {
            const uint row = warp / 2 * 64 + t / 2 * 8 + team.rank / 4;
            const uint place = warp % 2 * 64 + t % 2 * 32 + team.rank % 4 * 8;
            store_sums((global uint4 *)(out + row * out_strides.s1 + place), sums[t / 4] + t % 2 * 16 + t / 2 % 2 * 2,
                accumulate, sign, one, p);
        }
    }
}
