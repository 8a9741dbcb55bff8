// Moves the operand tiles of a matrix product from global to local memory, and from there into the registers that
// `mma.sync` reads. Without PTX, as in the tests, plain loads and stores imitate that.
//
// COPY starts an asynchronous copy of 16 bytes, and END_COPIES closes a group of them. A work-item awaits only its own
// copies, so the others see them after a barrier.

#define COPIES_ASYNCHRONOUSLY (PTX && !SM_75)
#if COPIES_ASYNCHRONOUSLY
#define COPY(to, from) asm volatile("cp.async.cg.shared.global [%0],[%1],16;" :: "r"((uint)(size_t)(to)), "l"(from))
#define END_COPIES asm volatile("cp.async.commit_group;")
#define AWAIT_COPIES asm volatile("cp.async.wait_all;" ::: "memory")
#define AWAIT_ALL_BUT_THE_LAST_COPIES asm volatile("cp.async.wait_group 1;" ::: "memory")
#else
#define COPY(to, from) (*(local uint4 *)(to) = *(global const uint4 *)(from))
#define END_COPIES
#define AWAIT_COPIES
#define AWAIT_ALL_BUT_THE_LAST_COPIES
#endif

// Loads four core matrices, as `ldmatrix` does. A core matrix is PTX's unit of eight rows of 16 bytes, of which each
// rank gets one word. The four lie at `cores`, and `near`, `far` and `near + far` bytes further on.
INLINE uint4 load_fragments(team_t team, local const uint *cores, uint near, uint far) {
#if PTX
    uint4 x;
    const uint row = (uint)(size_t)cores + team.rank / 8 % 2 * near + team.rank / 16 * far + team.rank % 8 * 16;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3},[%4];"
                 : "=r"(x.s0), "=r"(x.s1), "=r"(x.s2), "=r"(x.s3) : "r"(row));
    return x;
#else
    cores += team.rank;
    return (uint4)(cores[0], cores[near / 4], cores[far / 4], cores[(near + far) / 4]);
#endif
}
