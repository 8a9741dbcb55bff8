// Changes the layout of `columns` consecutive numbers on a GPU; see geometry.cl for the parameters. One side keeps
// the same word of consecutive numbers side by side (the source, if FROM_ADJACENT), and the other keeps each number
// in one piece. A work-group transposes up to WIDTH words of HEIGHT numbers through a tile in local memory, so that
// both its reads and its writes coalesce. PAD is 1, which avoids bank conflicts on the tile's columns.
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
