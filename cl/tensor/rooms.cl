// A work-group has ROOMS neighbouring elements, each with a room of its own in local memory, and each of its teams
// takes a stretch of them, from the top down. A bunch of up to four neighbours is read at once (bunch.cl).
//
// The host defines how far apart the rooms of a bunch are, ROOMS_APART, and the bunches, BUNCHES_APART. A room may
// reach into the one above, if their team is done with that part by then. The marks of each array follow the last
// room. The kernel defines WHOLE_GROUPS if the elements that only pad the arrays may be computed with the others.

#define AT_ONCE MIN(ROOMS, 4)
#define BUNCHES (ROOMS / AT_ONCE)
#define TURNS (ROOMS * TEAM / GROUP)
#define ROOM (team_number() * TURNS + turn)
#define MY_ROOM \
    (TURNS == AT_ONCE ? team_number() * BUNCHES_APART + turn * ROOMS_APART                           \
                      : ROOM / AT_ONCE * BUNCHES_APART + ROOM % AT_ONCE * ROOMS_APART)
#define MARKS_IN_ROOMS(array) (rooms + BUNCHES * BUNCHES_APART + (array) * ROOMS)
#define WORKER ((uint)get_group_id(0) * ROOMS + ROOM)
#define FOR_EACH_ELEMENT(n)                                                                         \
    ROLLED for (uint turn = TURNS, n; turn--;)                                                      \
        if ((n = first + WORKER) < last || WHOLE_GROUPS)

// Waits for those that this member has started; see copy.cl.
INLINE void await_copies(void) {
#if PTX
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
