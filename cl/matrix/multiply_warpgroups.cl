// Multiplies the residues of a matrix product with `wgmma`, on sm_90. planes.cl has the layout, and karatsuba.cl the
// parameters. The sums are the same as those of multiply_warps.cl.
//
// The kernel is persistent and warp-specialised. A work-group does many tasks, each a tile of 128 by 256 sums. Two
// consumer warpgroups sum 64 rows each. A ninth warp is the producer: its bulk copies fill a ring of STAGES stages,
// each with one operand tile of a and two of b. It runs ahead into the next task while the sums are stored.
//
// Each stage has two mbarriers. FULL completes a phase when the copies have arrived, and EMPTY when all eight consumer
// warps have read them. `phase` is the parity to wait for, which flips each time round the ring.
#include "matrix/planes.cl"
#include "matrix/karatsuba.cl"
#include "tensor/sm_90a.cl"

#define STAGE (3 * OPERAND_TILE)
#define FULL(stage) (ring_at + STAGES * STAGE + 16 * (stage))
#define EMPTY(stage) (FULL(stage) + 8)
#define ADVANCE(stage, phase) if (++stage == STAGES) stage = 0, phase ^= 1

INLINE void await_barrier(uint at, uint phase) {
    asm volatile(AMENDED "{.reg .pred open; again: mbarrier.try_wait.parity.shared::cta.b64 open,[%0],%1; @!open bra again;}"
                 :: "r"(at), "r"(phase) : "memory");
}

INLINE void release_stage(team_t team, uint at) {
    if (team.rank == 0) asm volatile(AMENDED "mbarrier.arrive.shared::cta.b64 _,[%0];" :: "r"(at) : "memory");
}

INLINE void copy_tile(uint to, global const uchar *from, uint full) {
    asm volatile(AMENDED "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0],[%1],%2,[%3];"
                 :: "r"(to), "l"(from), "n"(OPERAND_TILE), "r"(full) : "memory");
}

// The matrix descriptor of `wgmma`: where an operand starts, and the strides of its core matrices along the depth and
// along the lines, in units of 16 bytes.
#define DESCRIBED(at) ((ulong)((at) >> 4 & 0x3fff) | (ulong)CORE_AT(0, 1) / 16 << 16 | (ulong)CORE_AT(1, 0) / 16 << 32)
#define SUM_NAMES \
    "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15," \
    "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31," \
    "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47," \
    "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63," \
    "%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79," \
    "%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95," \
    "%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111," \
    "%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#define FOUR(s) "+r"((s)[0]), "+r"((s)[1]), "+r"((s)[2]), "+r"((s)[3])
#define SIXTEEN(s) FOUR(s), FOUR(s + 4), FOUR(s + 8), FOUR(s + 12)
#define SIXTY_FOUR(s) SIXTEEN(s), SIXTEEN(s + 16), SIXTEEN(s + 32), SIXTEEN(s + 48)
#define ALL_SUMS SIXTY_FOUR(sums), SIXTY_FOUR(sums + 64)

kernel __attribute__((reqd_work_group_size(288, 1, 1)))
void multiply(PRODUCT_PARAMETERS) {
    JOIN_TEAM
    DECLARE_LOCAL(ring, STAGES * (STAGE + 16) / 4)
    uint warp = (uint)get_local_id(0) / 32;
    // Tells the assembler that all ranks agree.
    asm volatile("shfl.sync.idx.b32 %0,%0,0,31,0xffffffff;" : "+r"(warp));
    if (get_local_id(0) < STAGES)
        asm volatile(AMENDED "mbarrier.init.shared::cta.b64 [%0],1; mbarrier.init.shared::cta.b64 [%0+8],8; fence.proxy.async;"
                     :: "r"(FULL((uint)get_local_id(0))) : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint tiles = a_tiles * b_tiles / 2;
    uint stage = 0, phase = 0;
#define FOR_EACH_TASK ROLLED for (uint task = first_task + get_group_id(0); task < end_task; task += get_num_groups(0))
#define READ_TASK                                                            \
    const uint matrix = task / tiles / count, prime = task / tiles % count; \
    const uint a_tile = matrix * a_tiles + task % a_tiles, b_tile = task % tiles / a_tiles * 2;

    if (warp == 8) {
        if (team.rank == 0) FOR_EACH_TASK {
            READ_TASK
            ROLLED for (uint plane = 0; plane < 3; plane++) {
                global const uchar *x = a + OPERAND_TILE_AT(a_strides, a_tile, 0, prime, plane);
                global const uchar *y = b + OPERAND_TILE_AT(b_strides, matrix * b_tiles + b_tile, 0, prime, plane);
                ROLLED for (uint step = 0; step < depth_steps; step++, x += a_strides.s1, y += b_strides.s1) {
                    await_barrier(EMPTY(stage), phase ^ 1);  // passes at once the first time round
                    asm volatile(AMENDED "mbarrier.arrive.expect_tx.shared::cta.b64 _,[%0],%1;"
                        :: "r"(FULL(stage)), "n"(STAGE) : "memory");
                    copy_tile(ring_at + stage * STAGE, x, FULL(stage));
                    copy_tile(ring_at + stage * STAGE + OPERAND_TILE, y, FULL(stage));
                    copy_tile(ring_at + stage * STAGE + 2 * OPERAND_TILE, y + b_strides.s0, FULL(stage));
                    ADVANCE(stage, phase);
                }
            }
        }
        return;
    }

    FOR_EACH_TASK {
        READ_TASK
        const uint p = PRIME_OF(ratios, prime);
        uint sums[128] = {0};
        int2 ratio;
        ROLLED for (uint plane = 0;; plane++) {
            ratio = RATIO_OF(ratios, prime, plane);
            uint before = 0;
            ROLLED for (uint step = 0; step < depth_steps; step++) {
                const uint x = ring_at + stage * STAGE + CORE_AT(warp / 4 * 8, 0),
                           y = ring_at + stage * STAGE + OPERAND_TILE;
                await_barrier(FULL(stage), phase);
                asm volatile(AMENDED "wgmma.fence.sync.aligned;" : ALL_SUMS :: "memory");
                UNROLL for (uint k = 0; k < 4; k += 2)
                    asm volatile(AMENDED "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {" SUM_NAMES "},%128,%129,1;"
                                 : ALL_SUMS : "l"(DESCRIBED(x + CORE_AT(0, k))), "l"(DESCRIBED(y + CORE_AT(0, k))));
                asm volatile(AMENDED "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
                if (step) release_stage(team, EMPTY(before));
                before = stage;
                ADVANCE(stage, phase);
            }
            asm volatile(AMENDED "wgmma.wait_group.sync.aligned 0;" : ALL_SUMS :: "memory");
            release_stage(team, EMPTY(before));
            if (plane == 2) break;
            UNROLL for (uint t = 0; t < 128; t++) sums[t] = times_mod(sums[t], ratio, p);
        }
        global ushort *row = out + SUMS_AT(out_strides, (ulong)a_tile * b_tiles + b_tile, warp * 16 + team.rank / 4,
            prime);
        UNROLL for (uint t = 0; t < 16; t++) {
            global ushort *at = row + SUMS_AT(out_strides, t / 4 % 2, t / 8 * 8, 0) + t % 4 * 32 + team.rank % 4 * 8;
            store_sums((global uint4 *)at, sums + t % 8 * 16 + t / 8 * 2, accumulate, sign, ratio, p);
        }
    }
}
