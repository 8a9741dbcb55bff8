// A work-group has ROOMS neighbouring elements, each with a room of its own in local memory, and its
// teams take the rooms in turn. A bunch of up to four neighbours is read at once (bunch.cl), so their
// rooms are spread out in the way that keeps the work-items from meeting in a bank.

#define AT_ONCE MIN(ROOMS, 4)
#define BUNCHES (ROOMS / AT_ONCE)
#define WORKER ((uint)get_group_id(0) * ROOMS + ROOM % BUNCHES * AT_ONCE + ROOM / BUNCHES)
#define ROOM turn
#define FOR_EACH_ELEMENT(n)                                                                         \
    ROLLED for (uint turn = team_number(), n; turn < ROOMS; turn += GROUP / TEAM)          \
        if ((n = first + WORKER) < last)

// Waits for those that this member has started; see copy.cl.
INLINE void await_copies(void) {
#if PTX
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
