// Any move, in the way that suits a CPU. A work-item copies a block of up to RUN columns by BAND rows, one word
// of the numbers after another.
//
// The host defines ALONG or CROSSED as 1 for a move without lists between arrays of one width in the transposed
// layout, where the target's neighbours lie along the columns. The source's then lie along the columns too, or
// along the rows. Most cells of such a move go sixteen at a time.
#include "moves/geometry.cl"

#define SOURCE(row, column) (from_corner + (row) * from_row_step + (column) * from_column_step)
#define TARGET(row, column) (to_corner + (row) * to_row_step + (column) * to_column_step)
#define FROM_INDEX (from_index ? from_index[SOURCE(row, column)] : SOURCE(row, column))
#define TO_INDEX (to_index ? to_index[TARGET(row, column)] : TARGET(row, column))

// Sixteen neighbours at any address. PoCL's vload16 takes them one by one.
typedef uint16 __attribute__((aligned(4))) sixteen_uint;
typedef uchar16 __attribute__((aligned(1))) sixteen_uchar;
#define SIXTEEN(T, p) (*(global sixteen_##T *)(p))

#if PREFETCH  // see view.cl
#define FETCH_AHEAD(p) __builtin_prefetch((const void *)(size_t)(p), 1)
#else
#define FETCH_AHEAD(p)
#endif

// Copies the first `done_rows` x `done_columns` cells of one word of the numbers, or of their marks.
#if ALONG
#define COPY_SIXTEENS(T, to_line, from_line)                                                        \
    ROLLED for (uint column = 0; column < done_columns; column += 16)                               \
        SIXTEEN(T, (to_line) + TARGET(0, column)) = SIXTEEN(T, (from_line) + SOURCE(0, column));
#elif CROSSED
// Each round moves the lowest bit of a cell's column to the top of its row, and the lowest bit of its row to the
// top of its column. So four rounds transpose a block of 16 x 16.
#define COPY_SIXTEENS(T, to_line, from_line)                                                        \
    ROLLED for (uint column = 0; column < done_columns; column += 16)                               \
        ROLLED for (uint row = 0; row < done_rows; row += 16) {                                     \
            T##16 block[16], mixed[16];                                                             \
            UNROLL for (int k = 0; k < 16; k++) block[k] = SIXTEEN(T, (from_line) + SOURCE(row, column + k)); \
            UNROLL for (int k = 0; k < 16; k++) FETCH_AHEAD((to_line) + TARGET(row + 16 + k, column)); \
            ROLLED for (int round = 0; round < 4; round++) {                                        \
                UNROLL for (int k = 0; k < 8; k++) {                                                \
                    mixed[k] = (T##16)(block[2 * k].even, block[2 * k + 1].even);                   \
                    mixed[k + 8] = (T##16)(block[2 * k].odd, block[2 * k + 1].odd);                 \
                }                                                                                   \
                UNROLL for (int k = 0; k < 16; k++) block[k] = mixed[k];                            \
            }                                                                                       \
            UNROLL for (int k = 0; k < 16; k++) SIXTEEN(T, (to_line) + TARGET(row + k, column)) = block[k]; \
        }
#else
#define COPY_SIXTEENS(T, to_line, from_line)
#endif

#define FOR_EACH_OTHER_CELL                                                                         \
    if (done_rows < height || done_columns < width)                                                 \
        ROLLED for (uint row = 0; row < height; row++)                                              \
            ROLLED for (uint column = row < done_rows ? done_columns : 0; column < width; column++)

CALLED void copy_block(uint mine, MOVE_PARAMETERS) {
    const uint across = CEIL_DIV(columns, RUN), down = CEIL_DIV(rows, BAND);
    const uint left = mine % across * RUN, top = mine / across % down * BAND;
    const uint width = min(columns - left, (uint)RUN), height = min(rows - top, (uint)BAND);
    uint from_corner = from_first + left * from_column_step + top * from_row_step;
    uint to_corner = to_first + left * to_column_step + top * to_row_step;
    find_slab(&from_corner, &to_corner, mine / across / down, outer_count, outer);

    const uint done_rows = ALONG ? height : CROSSED ? height & -16 : 0, done_columns = width & -16;
    ROLLED for (uint w = 0; w < to_words; w++) {
        COPY_SIXTEENS(uint, &TO_WORD(w, 0), &FROM_WORD(w, 0))
        FOR_EACH_OTHER_CELL {
            const uint x = FROM_WORD(min(w, from_words - 1), FROM_INDEX);
            TO_WORD(w, TO_INDEX) = EXTENDED(w, x);
        }
    }
    COPY_SIXTEENS(uchar, MARKS(to, to_span, to_pitch), MARKS(from, from_span, from_pitch))
    if (to_span) FOR_EACH_OTHER_CELL TO_MARK(TO_INDEX) = FROM_MARK(FROM_INDEX);
}

kernel void runs(MOVE_PARAMETERS) {
    if (get_global_id(0) >= items) return;
    copy_block(get_global_id(0), items, from, from_index, to, to_index, from_words, from_span, from_pitch,
               from_first, to_words, to_span, to_pitch, to_first, extend, columns, from_column_step,
               to_column_step, rows, from_row_step, to_row_step, outer_count, outer);
}
