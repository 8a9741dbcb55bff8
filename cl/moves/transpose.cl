// A tiled transpose on a GPU, for a move (see geometry.cl) between arrays of one width in which the source's
// elements are consecutive along the rows of the box, and the target's along its columns. Both layouts keep the same
// word of consecutive numbers side by side, so each word of the numbers is a matrix to transpose. A work-group of
// GROUP work-items passes up to CHUNK words of SIDE x SIDE numbers through a tile in local memory, so that both its
// reads and its writes coalesce.
#include "moves/geometry.cl"

// Work-items cover the tile in patches that are ACROSS wide and DOWN high.
#define ACROSS MIN(GROUP, SIDE)
#define DOWN (GROUP / ACROSS)
#define FOR_EACH_CELL(slow, slow_end, fast, fast_end)                                               \
    UNROLL for (uint i = 0, slow = rank / ACROSS; i < SIDE; i += DOWN, slow += DOWN)                \
        if (slow < slow_end)                                                                        \
            for (uint fast = rank % ACROSS; fast < fast_end; fast += ACROSS)

// `read` is an expression in the index `source`, and `write` an lvalue in the index `target`.
#define THROUGH_TILE(read, write)                                                                   \
    {                                                                                               \
        FOR_EACH_CELL(column, width, row, height) {                                                 \
            const uint source = from_corner + column * from_column_step + row * from_row_step;      \
            tile[column][row] = read;                                                               \
        }                                                                                           \
        barrier(CLK_LOCAL_MEM_FENCE);                                                               \
        FOR_EACH_CELL(row, height, column, width) {                                                 \
            const uint target = to_corner + column * to_column_step + row * to_row_step;            \
            write = tile[column][row];                                                              \
        }                                                                                           \
        barrier(CLK_LOCAL_MEM_FENCE);                                                               \
    }

kernel void transpose(MOVE_PARAMETERS) {
    local uint tile[SIDE][SIDE + 1];  // the odd length spreads a column over the banks
    const uint rank = get_local_id(0);
    const uint across = CEIL_DIV(columns, SIDE), down = CEIL_DIV(rows, SIDE);
    const uint tiles = get_num_groups(0) / CEIL_DIV(to_words, CHUNK);
    const uint chunk = get_group_id(0) / tiles, tile_index = get_group_id(0) % tiles;
    const uint left = tile_index % across * SIDE, top = tile_index / across % down * SIDE;
    const uint width = min(columns - left, (uint)SIDE), height = min(rows - top, (uint)SIDE);
    uint from_corner = from_first + left * from_column_step + top * from_row_step;
    uint to_corner = to_first + left * to_column_step + top * to_row_step;
    add_outer_offsets(&from_corner, &to_corner, tile_index / across / down, outer_count, outer);

    for (uint w = chunk * CHUNK; w < min(to_words, (chunk + 1) * CHUNK); w++)
        THROUGH_TILE(FROM_WORD(w, source), TO_WORD(w, target))
    if (chunk == 0) THROUGH_TILE(FROM_MARK(source), TO_MARK(target))
}
