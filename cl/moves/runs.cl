// The kernel for every move on a CPU; geometry.cl says what a move is. A work-item copies a block of up to RUN
// columns by BAND rows of the box: first word 0 of all its numbers, then word 1, and so on.
//
// Two cases go in vectors of 16. Both need arrays of one width in the transposed layout, no index lists, and a
// target whose elements are consecutive along the columns. The host defines CONTIGUOUS as 1 if the source's are
// too, or TRANSPOSING as 1 if the source's are consecutive along the rows.
#include "moves/geometry.cl"

#define SOURCE(row, column) (from_corner + (row) * from_row_step + (column) * from_column_step)
#define TARGET(row, column) (to_corner + (row) * to_row_step + (column) * to_column_step)
#define FROM_INDEX (from_index ? from_index[SOURCE(row, column)] : SOURCE(row, column))
#define TO_INDEX (to_index ? to_index[TARGET(row, column)] : TARGET(row, column))

// A vector of 16 at any alignment. PoCL's vload16 would load its elements one by one.
typedef uint16 __attribute__((aligned(4))) unaligned_uint;
typedef uchar16 __attribute__((aligned(1))) unaligned_uchar;
#define VECTOR(T, p) (*(global unaligned_##T *)(p))

#if PREFETCH  // see view.cl
#define PREFETCH_FOR_WRITE(p) __builtin_prefetch((const void *)(size_t)(p), 1)
#else
#define PREFETCH_FOR_WRITE(p)
#endif

// Copies the first `done_rows` x `done_columns` cells of one word of the numbers, or of their marks.
#if CONTIGUOUS
#define COPY_VECTORS(T, to_line, from_line)                                                        \
    ROLLED for (uint column = 0; column < done_columns; column += 16)                               \
        VECTOR(T, (to_line) + TARGET(0, column)) = VECTOR(T, (from_line) + SOURCE(0, column));
#elif TRANSPOSING
// Each round moves the lowest bit of a cell's column to the top of its row, and the lowest bit of its row to the
// top of its column. So four rounds transpose a block of 16 x 16.
#define COPY_VECTORS(T, to_line, from_line)                                                        \
    ROLLED for (uint column = 0; column < done_columns; column += 16)                               \
        ROLLED for (uint row = 0; row < done_rows; row += 16) {                                     \
            T##16 block[16], mixed[16];                                                             \
            UNROLL for (int k = 0; k < 16; k++) block[k] = VECTOR(T, (from_line) + SOURCE(row, column + k)); \
            UNROLL for (int k = 0; k < 16; k++) PREFETCH_FOR_WRITE((to_line) + TARGET(row + 16 + k, column)); \
            ROLLED for (int round = 0; round < 4; round++) {                                        \
                UNROLL for (int k = 0; k < 8; k++) {                                                \
                    mixed[k] = (T##16)(block[2 * k].even, block[2 * k + 1].even);                   \
                    mixed[k + 8] = (T##16)(block[2 * k].odd, block[2 * k + 1].odd);                 \
                }                                                                                   \
                UNROLL for (int k = 0; k < 16; k++) block[k] = mixed[k];                            \
            }                                                                                       \
            UNROLL for (int k = 0; k < 16; k++) VECTOR(T, (to_line) + TARGET(row + k, column)) = block[k]; \
        }
#else
#define COPY_VECTORS(T, to_line, from_line)
#endif

// The cells of the block that COPY_VECTORS leaves.
#define FOR_EACH_OTHER_CELL                                                                         \
    if (done_rows < height || done_columns < width)                                                 \
        ROLLED for (uint row = 0; row < height; row++)                                              \
            ROLLED for (uint column = row < done_rows ? done_columns : 0; column < width; column++)

CALLED void copy_block(uint block_index, MOVE_PARAMETERS) {
    const uint across = CEIL_DIV(columns, RUN), down = CEIL_DIV(rows, BAND);
    const uint left = block_index % across * RUN, top = block_index / across % down * BAND;
    const uint width = min(columns - left, (uint)RUN), height = min(rows - top, (uint)BAND);
    uint from_corner = from_first + left * from_column_step + top * from_row_step;
    uint to_corner = to_first + left * to_column_step + top * to_row_step;
    add_outer_offsets(&from_corner, &to_corner, block_index / across / down, outer_count, outer);

    const uint done_rows = CONTIGUOUS ? height : TRANSPOSING ? height & -16 : 0, done_columns = width & -16;
    ROLLED for (uint w = 0; w < to_words; w++) {
        COPY_VECTORS(uint, &TO_WORD(w, 0), &FROM_WORD(w, 0))
        FOR_EACH_OTHER_CELL {
            const uint x = FROM_WORD(min(w, from_words - 1), FROM_INDEX);
            TO_WORD(w, TO_INDEX) = EXTENDED(w, x);
        }
    }
    COPY_VECTORS(uchar, MARKS(to, to_span, to_pitch), MARKS(from, from_span, from_pitch))
    if (to_span) FOR_EACH_OTHER_CELL TO_MARK(TO_INDEX) = FROM_MARK(FROM_INDEX);
}

kernel void runs(MOVE_PARAMETERS) {
    if (get_global_id(0) >= items) return;
    copy_block(get_global_id(0), items, from, from_index, to, to_index, from_words, from_span, from_pitch,
               from_first, to_words, to_span, to_pitch, to_first, extend, columns, from_column_step,
               to_column_step, rows, from_row_step, to_row_step, outer_count, outer);
}
