// The team of team.cl, on an NVIDIA card of sm_90.
//
// The driver compiles for sm_90, which has no wgmma and only 48 KiB of local memory. So what needs sm_90a stands
// in a comment, and _runtime/_compile.py amends the PTX and builds it again. Unamended, the kernel would stop.
#define AMENDED "trap; //sm_90a "

#undef DECLARE_LOCAL
#define DECLARE_LOCAL(name, words)                                                                  \
    uint name##_at;                                                                                 \
    asm volatile(AMENDED "{.shared .align 128 .b32 " #name "[%1]; mov.u32 %0," #name ";}"           \
                 : "=r"(name##_at) : "n"(words));                                                   \
    const room name = (room)(size_t)name##_at;

INLINE void team_sync(crew team) {
    if (GROUP == TEAM) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    else asm volatile("bar.sync %0,128;" :: "r"(1 + (uint)get_local_id(0) / TEAM) : "memory");
}

INLINE void planes_written(crew team) {
    asm volatile(AMENDED "fence.proxy.async.shared::cta;" ::: "memory");
    team_sync(team);
}

// The instruction names each sum.
#define SUMS_1 "%5,%6,%7,%8,%9,%10,%11,%12"
#define SUMS_2 SUMS_1 ",%13,%14,%15,%16,%17,%18,%19,%20"
#define SUMS_3 SUMS_2 ",%21,%22,%23,%24,%25,%26,%27,%28"
#define SUMS_4 SUMS_3 ",%29,%30,%31,%32,%33,%34,%35,%36"
#define SUMS_5 SUMS_4 ",%37,%38,%39,%40,%41,%42,%43,%44"
#define SUMS_6 SUMS_5 ",%45,%46,%47,%48,%49,%50,%51,%52"
#define SUMS_7 SUMS_6 ",%53,%54,%55,%56,%57,%58,%59,%60"
#define SUMS_8 SUMS_7 ",%61,%62,%63,%64,%65,%66,%67,%68"
#define BLOCK_OF(s) "+r"((s)[0]), "+r"((s)[1]), "+r"((s)[2]), "+r"((s)[3]), "+r"((s)[4]), "+r"((s)[5]), "+r"((s)[6]), "+r"((s)[7])
#define OPERANDS_1 BLOCK_OF(sums + 0)
#define OPERANDS_2 OPERANDS_1, BLOCK_OF(sums + 8)
#define OPERANDS_3 OPERANDS_2, BLOCK_OF(sums + 16)
#define OPERANDS_4 OPERANDS_3, BLOCK_OF(sums + 24)
#define OPERANDS_5 OPERANDS_4, BLOCK_OF(sums + 32)
#define OPERANDS_6 OPERANDS_5, BLOCK_OF(sums + 40)
#define OPERANDS_7 OPERANDS_6, BLOCK_OF(sums + 48)
#define OPERANDS_8 OPERANDS_7, BLOCK_OF(sums + 56)
#define START_IF(count, rows)                                                                       \
    if (blocks == count)                                                                            \
        asm volatile(AMENDED "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n" #rows "k32.s32.u8.u8 {" \
                     SUMS_##count "},{%0,%1,%2,%3},%4,1;"                                           \
                     : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3), "+l"(y), OPERANDS_##count);

INLINE void start_products(crew team, uint *sums, int blocks, uint4 x, local const uint *first, int plane) {
    // In units of 16 bytes: where y starts, how far on its second half is, and how far apart eight rows are.
    ulong y = upsample(8u, (uint)(size_t)first / 16 + (plane / 4 << 16));
    uint x0 = x.s0, x1 = x.s1, x2 = x.s2, x3 = x.s3;
    START_IF(1, 16) START_IF(2, 32) START_IF(3, 48) START_IF(4, 64)
    START_IF(5, 80) START_IF(6, 96) START_IF(7, 112) START_IF(8, 128)
}

INLINE void await_products(uint *sums, int blocks) {
    asm volatile(AMENDED "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    UNROLL for (int k = 0; k < blocks; k++) asm volatile("" : BLOCK_OF(sums + 8 * k));
}
