// A move of `columns` neighbouring numbers, between a layout that keeps neighbours side by side and one that
// does not. It goes through a tile in local memory, so that neighbouring work-items touch neighbouring words
// on both sides. A work-group moves up to WIDTH words of HEIGHT numbers.
// The host defines FROM_ADJACENT, HEIGHT and WIDTH, and PAD, which is 1 so that a column of the tile is spread
// over the banks.
#include "moves/geometry.cl"

#define ROW(adjacent) ((adjacent) ? cell % HEIGHT : cell / WIDTH)
#define COLUMN(adjacent) ((adjacent) ? cell / HEIGHT : cell % WIDTH)

kernel void turn(MOVE_PARAMETERS) {
    local uint tile[HEIGHT][WIDTH + PAD];
    const uint across = CEIL_DIV(to_words, WIDTH), group = get_group_id(0), ranks = get_local_size(0);
    const uint top = group / across * HEIGHT, left = group % across * WIDTH;

    // Cells past the edge read the edge, since a branch would make each read wait for the one before.
    _Pragma("unroll 4") for (uint cell = get_local_id(0); cell < HEIGHT * WIDTH; cell += ranks) {
        const uint row = ROW(FROM_ADJACENT), column = COLUMN(FROM_ADJACENT), w = left + column;
        const uint x = FROM_WORD(min(w, from_words - 1), from_first + min(top + row, columns - 1));
        tile[row][column] = EXTENDED(w, x);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint cell = get_local_id(0); cell < HEIGHT * WIDTH; cell += ranks) {
        const uint row = ROW(!FROM_ADJACENT), column = COLUMN(!FROM_ADJACENT), w = left + column, k = top + row;
        if (k >= columns || w >= to_words) continue;
        TO_WORD(w, to_first + k) = tile[row][column];
        if (w == 0 && to_span) TO_MARK(to_first + k) = FROM_MARK(from_first + k);
    }
}
