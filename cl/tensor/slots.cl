// A work-group has SLOTS neighbouring elements, each with a slot of its own in local memory, and each of its teams
// takes a stretch of them, from the top down. One vector load reads a word of up to four neighbours (coalesced.cl).
//
// The host defines SLOT_STRIDE, between the slots of one vector, and VECTOR_STRIDE, between vectors. A slot may
// reach into the one above, if their team is done with that part by then. The marks of each array follow the last
// slot. The kernel defines WHOLE_GROUPS if the elements that only pad the arrays may be computed with the others.

#define AT_ONCE MIN(SLOTS, 4)
#define VECTORS (SLOTS / AT_ONCE)
#define TURNS (SLOTS * TEAM / GROUP)
#define SLOT (team_number() * TURNS + turn)
#define MY_SLOT \
    (TURNS == AT_ONCE ? team_number() * VECTOR_STRIDE + turn * SLOT_STRIDE                           \
                      : SLOT / AT_ONCE * VECTOR_STRIDE + SLOT % AT_ONCE * SLOT_STRIDE)
#define MARKS_IN_SLOTS(array) (slots + VECTORS * VECTOR_STRIDE + (array) * SLOTS)
#define WORKER ((uint)get_group_id(0) * SLOTS + SLOT)
#define FOR_EACH_ELEMENT(n)                                                                         \
    ROLLED for (uint turn = TURNS, n; turn--;)                                                      \
        if ((n = first + WORKER) < last || WHOLE_GROUPS)

// Waits for the asynchronous copies that this rank has started; see copy.cl.
INLINE void await_copies(void) {
#if PTX && !SM_75
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
