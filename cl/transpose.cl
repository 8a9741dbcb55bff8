// The move of move.cl, without lists of indices, between a layout that keeps neighbouring numbers side by
// side and one that does not. It goes through a tile in local memory, so that neighbouring work-items touch
// neighbouring words on both sides. A work-group moves up to WIDTH words of HEIGHT numbers.
// Template: FROM and TO, the layouts; FROM_ADJACENT; HEIGHT, WIDTH; PAD, which is 1 so that a column of the
// tile is spread over the banks.

#define ROW(adjacent) ((adjacent) ? cell % HEIGHT : cell / WIDTH)
#define COLUMN(adjacent) ((adjacent) ? cell / HEIGHT : cell % WIDTH)

kernel void NAME(uint count, uint extend,
                 global uint *from, uint from_words, uint from_span, uint from_pitch, uint from_first,
                 global uint *to, uint to_words, uint to_span, uint to_pitch, uint to_first) {
    local uint tile[HEIGHT][WIDTH + PAD];
    const uint across = CEIL_DIV(to_words, WIDTH), group = get_group_id(0), items = get_local_size(0);
    const uint top = group / across * HEIGHT, left = group % across * WIDTH;

    // Cells past the edge read the edge, since a branch would make each read wait for the one before.
    _Pragma("unroll 4") for (uint cell = get_local_id(0); cell < HEIGHT * WIDTH; cell += items) {
        const uint row = ROW(FROM_ADJACENT), column = COLUMN(FROM_ADJACENT), w = left + column;
        const uint source = from_first + min(top + row, count - 1);
        const uint x = from[AT(FROM, min(w, from_words - 1), source, from_words, from_pitch)];
        tile[row][column] = w < from_words ? x : extend ? SIGN(x) : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint cell = get_local_id(0); cell < HEIGHT * WIDTH; cell += items) {
        const uint row = ROW(!FROM_ADJACENT), column = COLUMN(!FROM_ADJACENT), w = left + column, k = top + row;
        if (k >= count || w >= to_words) continue;
        to[AT(TO, w, to_first + k, to_words, to_pitch)] = tile[row][column];
        if (w > 0 || !to_span) continue;
        const uchar mark = from_span ? MARKS(from, from_span, from_pitch)[from_first + k] : 0;
        MARKS(to, to_span, to_pitch)[to_first + k] = mark;
    }
}
