// Moves the numbers of a work-group between an array and their slots (see slots.cl), with coalesced vector
// accesses along the rows of the array. The layout keeps neighbours side by side, and the array is padded
// to whole work-groups. Template: LAYOUT, WORDS; INWARD if the array is the source. The marks go
// with them, to or from `marks`.

#define ROWS (GROUP / VECTORS)
#define IN_SLOT(k) mine[k * SLOT_STRIDE + base]
#if SLOTS == 2
#define VECTOR uint2
#define UNPACK IN_SLOT(0) = x.s0, IN_SLOT(1) = x.s1
#define PACK x = (uint2)(IN_SLOT(0), IN_SLOT(1))
#else
#define VECTOR uint4
#define UNPACK IN_SLOT(0) = x.s0, IN_SLOT(1) = x.s1, IN_SLOT(2) = x.s2, IN_SLOT(3) = x.s3
#define PACK x = (uint4)(IN_SLOT(0), IN_SLOT(1), IN_SLOT(2), IN_SLOT(3))
#endif

INLINE void NAME(slot slots, slot marks, global uint *array, uint pitch, uint first) {
    const uint vector = get_local_id(0) % VECTORS, row = (uint)get_local_id(0) / VECTORS % ROWS;
    const uint n = first + get_group_id(0) * SLOTS + AT_ONCE * vector;
    _Pragma("unroll 12") FOR_STEPS(base, 0, WORDS, ROWS) {
        // Spare work-items repeat the last word, since a branch would make this read wait for the others.
        const uint w = WORDS % ROWS && base + ROWS > WORDS ? min(row, WORDS - 1u - base) : row;
        const slot mine = slots + (vector * VECTOR_STRIDE + w);
        global VECTOR *there = (global VECTOR *)(array + AT(LAYOUT, base + w, n, WORDS, pitch));
        VECTOR x;
        if (INWARD) x = *there, UNPACK;
        else if (w == row) PACK, *there = x;
    }
    if (get_local_id(0) < SLOTS) {
        const uint k = get_local_id(0);
        global uchar *there = MARKS(array, WORDS, pitch) + (first + (uint)get_group_id(0) * SLOTS + k);
        if (INWARD) marks[k] = *there;
        else *there = marks[k];
    }
}
