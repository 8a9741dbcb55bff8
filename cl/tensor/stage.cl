// Moves the numbers of a work-group between an array and their rooms (see warp.cl), so that the array
// is read or written along its rows. The layout keeps neighbours side by side, and the array is padded
// to whole batches. Template: LAYOUT, WORDS; INWARD if the array is the source.

#define ROWS (GROUP / QUADS)

INLINE void NAME(shared rooms, global uint *array, uint pitch, uint first) {
    const uint quad = get_local_id(0) % QUADS, n = first + get_group_id(0) * ROOMS + 4 * quad;
    const uint row = (uint)get_local_id(0) / QUADS % ROWS;
    UNROLL for (int base = 0; base < WORDS; base += ROWS) {
        // Spare work-items repeat the last word, since a branch would make this read wait for the others.
        const uint w = base + ROWS > WORDS ? min(row, WORDS - 1u - base) : row;
        const shared mine = rooms + (quad * ROOM_WORDS + w);
        global uint4 *four = (global uint4 *)(array + AT(LAYOUT, base + w, n, WORDS, pitch));
#define IN_ROOM(k) mine[k * QUADS * ROOM_WORDS + base]
        if (INWARD) {
            const uint4 x = *four;
            IN_ROOM(0) = x.s0, IN_ROOM(1) = x.s1, IN_ROOM(2) = x.s2, IN_ROOM(3) = x.s3;
        } else if (w == row) {
            *four = (uint4)(IN_ROOM(0), IN_ROOM(1), IN_ROOM(2), IN_ROOM(3));
        }
    }
}
