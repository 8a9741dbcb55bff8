// Moves the numbers of a work-group between an array and their rooms (see rooms.cl), so that the array
// is read or written along its rows. The layout keeps neighbours side by side, and the array is padded
// to whole work-groups. Template: LAYOUT, WORDS; INWARD if the array is the source. The marks go
// with them, to or from `marks`.

#define ROWS (GROUP / BUNCHES)
#define IN_ROOM(k) mine[k * ROOMS_APART + base]
#if ROOMS == 2
#define BUNCH uint2
#define UNPACK IN_ROOM(0) = x.s0, IN_ROOM(1) = x.s1
#define PACK x = (uint2)(IN_ROOM(0), IN_ROOM(1))
#else
#define BUNCH uint4
#define UNPACK IN_ROOM(0) = x.s0, IN_ROOM(1) = x.s1, IN_ROOM(2) = x.s2, IN_ROOM(3) = x.s3
#define PACK x = (uint4)(IN_ROOM(0), IN_ROOM(1), IN_ROOM(2), IN_ROOM(3))
#endif

INLINE void NAME(room rooms, room marks, global uint *array, uint pitch, uint first) {
    const uint bunch = get_local_id(0) % BUNCHES, row = (uint)get_local_id(0) / BUNCHES % ROWS;
    const uint n = first + get_group_id(0) * ROOMS + AT_ONCE * bunch;
    _Pragma("unroll 12") FOR_STEPS(base, 0, WORDS, ROWS) {
        // Spare work-items repeat the last word, since a branch would make this read wait for the others.
        const uint w = WORDS % ROWS && base + ROWS > WORDS ? min(row, WORDS - 1u - base) : row;
        const room mine = rooms + (bunch * BUNCHES_APART + w);
        global BUNCH *there = (global BUNCH *)(array + AT(LAYOUT, base + w, n, WORDS, pitch));
        BUNCH x;
        if (INWARD) x = *there, UNPACK;
        else if (w == row) PACK, *there = x;
    }
    if (get_local_id(0) < ROOMS) {
        const uint k = get_local_id(0);
        global uchar *there = MARKS(array, WORDS, pitch) + (first + (uint)get_group_id(0) * ROOMS + k);
        if (INWARD) marks[k] = *there;
        else *there = marks[k];
    }
}
