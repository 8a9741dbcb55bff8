// The products of planes.cl by `wgmma`, on sm_90. They give the same sums as multiply_warps.cl.
//
// A work-group stays for many tasks, each a tile of 128 by 256. Two warpgroups sum 64 rows each. One more warp has the
// copy engine fill a ring of STAGES places with slabs, and runs ahead into the next task while the sums are stored.
// Each place has two barriers: one opens when it is full, and one when all eight warps have read it.
#include "matrix/planes.cl"
#include "matrix/folding.cl"
#include "tensor/sm_90a.cl"

#define STAGE (3 * SLAB)
#define FULL(stage) (ring_at + STAGES * STAGE + 16 * (stage))
#define READ(stage) (FULL(stage) + 8)
#define ADVANCE(stage, lap) if (++stage == STAGES) stage = 0, lap ^= 1

INLINE void await_barrier(uint at, uint lap) {
    asm volatile(AMENDED "{.reg .pred open; again: mbarrier.try_wait.parity.shared::cta.b64 open,[%0],%1; @!open bra again;}"
                 :: "r"(at), "r"(lap) : "memory");
}

INLINE void have_read(team_t team, uint at) {
    if (team.rank == 0) asm volatile(AMENDED "mbarrier.arrive.shared::cta.b64 _,[%0];" :: "r"(at) : "memory");
}

INLINE void copy_slab(uint to, global const uchar *from, uint full) {
    asm volatile(AMENDED "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0],[%1],%2,[%3];"
                 :: "r"(to), "l"(from), "n"(SLAB), "r"(full) : "memory");
}

// Where an operand starts, and how far apart its cores are in depth and in lines, in units of 16 bytes.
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
    uint stage = 0, lap = 0;
#define FOR_EACH_TASK ROLLED for (uint task = first_task + get_group_id(0); task < end_task; task += get_num_groups(0))
#define READ_TASK                                                            \
    const uint matrix = task / tiles / count, prime = task / tiles % count; \
    const uint a_tile = matrix * a_tiles + task % a_tiles, b_tile = task % tiles / a_tiles * 2;

    if (warp == 8) {
        if (team.rank == 0) FOR_EACH_TASK {
            READ_TASK
            ROLLED for (uint plane = 0; plane < 3; plane++) {
                global const uchar *x = a + SLAB_AT(a_steps, a_tile, 0, prime, plane);
                global const uchar *y = b + SLAB_AT(b_steps, matrix * b_tiles + b_tile, 0, prime, plane);
                ROLLED for (uint step = 0; step < depth_steps; step++, x += a_steps.s1, y += b_steps.s1) {
                    await_barrier(READ(stage), lap ^ 1);  // the lap before the first counts as over
                    asm volatile(AMENDED "mbarrier.arrive.expect_tx.shared::cta.b64 _,[%0],%1;"
                        :: "r"(FULL(stage)), "n"(STAGE) : "memory");
                    copy_slab(ring_at + stage * STAGE, x, FULL(stage));
                    copy_slab(ring_at + stage * STAGE + SLAB, y, FULL(stage));
                    copy_slab(ring_at + stage * STAGE + 2 * SLAB, y + b_steps.s0, FULL(stage));
                    ADVANCE(stage, lap);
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
                const uint x = ring_at + stage * STAGE + CORE_AT(warp / 4 * 8, 0), y = ring_at + stage * STAGE + SLAB;
                await_barrier(FULL(stage), lap);
                asm volatile(AMENDED "wgmma.fence.sync.aligned;" : ALL_SUMS :: "memory");
                UNROLL for (uint k = 0; k < 4; k += 2)
                    asm volatile(AMENDED "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {" SUM_NAMES "},%128,%129,1;"
                                 : ALL_SUMS : "l"(DESCRIBED(x + CORE_AT(0, k))), "l"(DESCRIBED(y + CORE_AT(0, k))));
                asm volatile(AMENDED "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
                if (step) have_read(team, READ(before));
                before = stage;
                ADVANCE(stage, lap);
            }
            asm volatile(AMENDED "wgmma.wait_group.sync.aligned 0;" : ALL_SUMS :: "memory");
            have_read(team, READ(before));
            if (plane == 2) break;
            UNROLL for (uint t = 0; t < 128; t++) sums[t] = times(sums[t], ratio, p);
        }
        global ushort *row = out + SUMS_AT(out_steps, (ulong)a_tile * b_tiles + b_tile, warp * 16 + team.rank / 4,
            prime);
        UNROLL for (uint t = 0; t < 16; t++) {
            global ushort *at = row + SUMS_AT(out_steps, t / 4 % 2, t / 8 * 8, 0) + t % 4 * 32 + team.rank % 4 * 8;
            store_sums((global uint4 *)at, sums + t % 8 * 16 + t / 8 * 2, kept, sign, ratio, p);
        }
    }
}
