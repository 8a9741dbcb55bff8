// The team of team.cl, on an NVIDIA card of sm_90.

// Says to the assembler that all members have the same x. What `wgmma` is told of the planes has to be so.
INLINE uint shared_by_all(uint x) {
    asm volatile("shfl.sync.idx.b32 %0,%0,0,31,0xffffffff;" : "+r"(x));
    return x;
}

INLINE uint team_number(void) { return GROUP > TEAM ? shared_by_all((uint)get_local_id(0) / TEAM) : 0; }

INLINE void team_sync(crew team) {
    if (GROUP == TEAM) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    else asm volatile("bar.sync %0,128;" :: "r"(1 + (uint)get_local_id(0) / TEAM) : "memory");
}

INLINE void planes_written(crew team) {
    asm volatile(AMENDED "fence.proxy.async.shared::cta;" ::: "memory");
    team_sync(team);
}

// If the assembler saw that this never changes, it would work out all places in the planes ahead, and spill them.
INLINE void locate_planes(crew *team) {
    team->planes_at = shared_by_all(((uint)(size_t)team->planes & 0x3ffff) / 16 + team->member % 32);
}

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
#define BLOCK_OF(s) \
    "+r"((s)[0]), "+r"((s)[1]), "+r"((s)[2]), "+r"((s)[3]), "+r"((s)[4]), "+r"((s)[5]), "+r"((s)[6]), "+r"((s)[7])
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
#define START_IF(count, rows, x_at, y_at)                                                           \
    if (blocks == count)                                                                            \
        asm volatile(AMENDED "{.reg .b64 y; mov.b64 y,{" y_at ",8}; wgmma.mma_async.sync.aligned.m64n" #rows \
                     "k32.s32.u8.u8 {" SUMS_##count "},{" x_at "},y,1;}"                            \
                     : OPERANDS_##count : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y));

// Keeps the compiler from moving what it does with these words across the instructions before and after.
INLINE void pin(uint *words, int count) {
    UNROLL for (int k = 0; k < count; k += 8) asm volatile("" : BLOCK_OF(words + k));
}

INLINE void before_products(uint *sums, int blocks, uint *x, int words) {
    pin(sums, 8 * blocks), pin(x, words);
    asm volatile(AMENDED "wgmma.fence.sync.aligned;");
}

INLINE void start_products(crew team, uint *sums, int blocks, const uint *x, int first, int plane) {
    // In units of 16 bytes: where y starts and how far on its second half is. Eight rows are 8 apart.
    const uint y = team.planes_at + first + (plane << 16);
    START_IF(1, 16, "%8,%9,%10,%11", "%12")
    START_IF(2, 32, "%16,%17,%18,%19", "%20")
    START_IF(3, 48, "%24,%25,%26,%27", "%28")
    START_IF(4, 64, "%32,%33,%34,%35", "%36")
    START_IF(5, 80, "%40,%41,%42,%43", "%44")
    START_IF(6, 96, "%48,%49,%50,%51", "%52")
    START_IF(7, 112, "%56,%57,%58,%59", "%60")
    START_IF(8, 128, "%64,%65,%66,%67", "%68")
    START_IF(9, 144, "%72,%73,%74,%75", "%76")
    START_IF(10, 160, "%80,%81,%82,%83", "%84")
    START_IF(11, 176, "%88,%89,%90,%91", "%92")
    START_IF(12, 192, "%96,%97,%98,%99", "%100")
    START_IF(13, 208, "%104,%105,%106,%107", "%108")
    START_IF(14, 224, "%112,%113,%114,%115", "%116")
}

INLINE void await_products(uint *sums, int blocks) {
    asm volatile(AMENDED "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
    pin(sums, 8 * blocks);
}
