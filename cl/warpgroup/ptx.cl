// The team of team.cl, on an NVIDIA card of sm_90.

// Says to the assembler that all ranks have the same x. What `wgmma` is told of the planes has to be so.
INLINE uint shared_by_all(uint x) {
    asm volatile("shfl.sync.idx.b32 %0,%0,0,31,0xffffffff;" : "+r"(x));
    return x;
}

INLINE uint team_number(void) { return GROUP > TEAM ? shared_by_all((uint)get_local_id(0) / TEAM) : 0; }

INLINE void team_sync(team_t team) {
    if (GROUP == TEAM) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    else asm volatile("bar.sync %0,128;" :: "r"(1 + (uint)get_local_id(0) / TEAM) : "memory");
}

INLINE void planes_written(team_t team) {
    asm volatile(AMENDED "fence.proxy.async.shared::cta;" ::: "memory");
    team_sync(team);
}

// If the assembler saw that this never changes, it would work out all places in the planes ahead, and spill them.
INLINE void locate_planes(team_t *team) {
    team->planes_at = shared_by_all(((uint)(size_t)team->planes & 0x3ffff) / 16 + team->rank % 32);
}

INLINE bool never(team_t team) { return team.planes_at == ONES; }

// The assembler wants each name of the PTX in the same position among the sums of all products. Otherwise it
// serializes them, and _runtime/_compile.py refuses the kernel. These two give a sum a second name and then its own
// again, which costs no instruction.
INLINE uint lend(uint sum) {
    uint lent;
    asm volatile("mov.b32 %0,%1;" : "=r"(lent) : "r"(sum));
    return lent;
}

INLINE void take_back(uint *sum, uint lent) { asm volatile("mov.b32 %0,%1;" : "+r"(*sum) : "r"(lent)); }

// The instruction names each sum.
#define SUMS_1 "%0,%1,%2,%3,%4,%5,%6,%7"
#define SUMS_2 SUMS_1 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define SUMS_3 SUMS_2 ",%16,%17,%18,%19,%20,%21,%22,%23"
#define SUMS_4 SUMS_3 ",%24,%25,%26,%27,%28,%29,%30,%31"
#define SUMS_5 SUMS_4 ",%32,%33,%34,%35,%36,%37,%38,%39"
#define SUMS_6 SUMS_5 ",%40,%41,%42,%43,%44,%45,%46,%47"
#define SUMS_7 SUMS_6 ",%48,%49,%50,%51,%52,%53,%54,%55"
#define SUMS_8 SUMS_7 ",%56,%57,%58,%59,%60,%61,%62,%63"
#define SUMS_9 SUMS_8 ",%64,%65,%66,%67,%68,%69,%70,%71"
#define SUMS_10 SUMS_9 ",%72,%73,%74,%75,%76,%77,%78,%79"
#define SUMS_11 SUMS_10 ",%80,%81,%82,%83,%84,%85,%86,%87"
#define SUMS_12 SUMS_11 ",%88,%89,%90,%91,%92,%93,%94,%95"
#define SUMS_13 SUMS_12 ",%96,%97,%98,%99,%100,%101,%102,%103"
#define SUMS_14 SUMS_13 ",%104,%105,%106,%107,%108,%109,%110,%111"
#define FOUR_SUMS(s) "+&r"((s)[0]), "+&r"((s)[1]), "+&r"((s)[2]), "+&r"((s)[3])
#define BLOCK_OF(s) FOUR_SUMS(s), FOUR_SUMS(s + 4)
#define OPERANDS_1 BLOCK_OF(sums + 0)
#define OPERANDS_2 OPERANDS_1, BLOCK_OF(sums + 8)
#define OPERANDS_3 OPERANDS_2, BLOCK_OF(sums + 16)
#define OPERANDS_4 OPERANDS_3, BLOCK_OF(sums + 24)
#define OPERANDS_5 OPERANDS_4, BLOCK_OF(sums + 32)
#define OPERANDS_6 OPERANDS_5, BLOCK_OF(sums + 40)
#define OPERANDS_7 OPERANDS_6, BLOCK_OF(sums + 48)
#define OPERANDS_8 OPERANDS_7, BLOCK_OF(sums + 56)
#define OPERANDS_9 OPERANDS_8, BLOCK_OF(sums + 64)
#define OPERANDS_10 OPERANDS_9, BLOCK_OF(sums + 72)
#define OPERANDS_11 OPERANDS_10, BLOCK_OF(sums + 80)
#define OPERANDS_12 OPERANDS_11, BLOCK_OF(sums + 88)
#define OPERANDS_13 OPERANDS_12, BLOCK_OF(sums + 96)
#define OPERANDS_14 OPERANDS_13, BLOCK_OF(sums + 104)

// Product i of add_products, and its factors. In units of 16 bytes, y says where that matrix starts and how far on its
// second half is. Eight rows are 8 apart.
#define PRODUCT(i, blocks, rows)                                                                    \
    "{.reg .b64 y; mov.b64 y,{%[y" #i "],8}; wgmma.mma_async.sync.aligned.m64n" #rows "k32.s32.u8.u8 " \
    "{" SUMS_##blocks "},{%[a" #i "],%[b" #i "],%[c" #i "],%[d" #i "]},y,1;}"
#define FACTORS(i)                                                                                  \
    [a##i] "r"(x[4 * i]), [b##i] "r"(x[4 * i + 1]), [c##i] "r"(x[4 * i + 2]), [d##i] "r"(x[4 * i + 3]), \
    [y##i] "r"(team.planes_at + first[i] + (plane << 16))
#define PRODUCTS_2(b, r) PRODUCT(0, b, r) PRODUCT(1, b, r)
#define PRODUCTS_8(b, r) \
    PRODUCTS_2(b, r) PRODUCT(2, b, r) PRODUCT(3, b, r) PRODUCT(4, b, r) \
    PRODUCT(5, b, r) PRODUCT(6, b, r) PRODUCT(7, b, r)
#define FACTORS_2 FACTORS(0), FACTORS(1)
#define FACTORS_8 FACTORS_2, FACTORS(2), FACTORS(3), FACTORS(4), FACTORS(5), FACTORS(6), FACTORS(7)

// All that is under way at once is one statement. So the compiler puts nothing in between, and takes half as long.
#define ADD_IF(n, b, rows)                                                                          \
    if (count == n && blocks == b)                                                                  \
        asm volatile(AMENDED "wgmma.fence.sync.aligned;" PRODUCTS_##n(b, rows)                      \
                     "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"            \
                     : OPERANDS_##b : FACTORS_##n);
#define ADD(n)                                                                                      \
    ADD_IF(n, 1, 16) ADD_IF(n, 2, 32) ADD_IF(n, 3, 48) ADD_IF(n, 4, 64) ADD_IF(n, 5, 80)            \
    ADD_IF(n, 6, 96) ADD_IF(n, 7, 112) ADD_IF(n, 8, 128) ADD_IF(n, 9, 144) ADD_IF(n, 10, 160)       \
    ADD_IF(n, 11, 176) ADD_IF(n, 12, 192) ADD_IF(n, 13, 208) ADD_IF(n, 14, 224)

INLINE void add_products(team_t team, uint *sums, int blocks, int count, const uint *x, const int *first, int plane) {
    ADD(2)
    ADD(8)
}
