// r = a + b, or a - b if SUBTRACT, on a CPU. The arrays are transposed and of one format, or slices of such arrays
// with a step of 1.
// Each word of a wide number lies in a page of its own. So a work-item takes a `run` of up to RUN neighbours through
// one word after another, and reads long stretches of each page. `run` is a multiple of 16.
// Where there are too few runs for the cores, each is cut into parts of `part_words`. Then r must not be a or b.
#include "basics.cl"
#include "layouts.cl"

#define SECOND(k, row) (vload16(k, row) ^ -SUBTRACT)  // a difference is a + ~b + 1
#define ROW(x, w) (x + AT(transposed, w, x##_first + first, words, x##_pitch))
#define MARKS_OF(x) (MARKS(x, words, x##_pitch) + x##_first + first)

// The carries into word `w`. Each is decided by the nearest word below that does not just pass a carry on.
INLINE uint16 carries_into(uint w, global const uint *a, global const uint *b, size_t k, size_t a_pitch,
                           size_t b_pitch) {
    uint16 carries = SUBTRACT;
    int16 open = -1;
    while (w-- && any(open)) {
        const uint16 x = vload16(k, a + w * a_pitch), sum = x + SECOND(k, b + w * b_pitch);
        carries = select(carries, as_uint16(sum < x) & 1, open & (sum != ~0u));
        open &= sum == ~0u;
    }
    return carries;
}

// A last block of fewer than 16 is read whole, since the marks follow the last row, but written one by one.
kernel void add_rows(ulong items, global const uint *a, global const uint *b, global uint *r, uint a_first,
                     uint a_pitch, uint b_first, uint b_pitch, uint r_first, uint r_pitch, uint size,
                     uint words, uint run, uint part_words) {
    if (get_global_id(0) >= items) return;
    const size_t runs = items / CEIL_DIV(words, part_words), first = get_global_id(0) % runs * run;
    const size_t count = MIN(run, size - first), blocks = CEIL_DIV(count, 16), full = count / 16;
    const uint low = get_global_id(0) / runs * part_words, high = MIN(words, low + part_words);
    uint16 carries[RUN / 16];
    uint last[16];
    for (size_t k = 0; k < blocks; k++) carries[k] = carries_into(low, ROW(a, 0), ROW(b, 0), k, a_pitch, b_pitch);
    for (uint w = low; w < high; w++) {
        for (size_t k = 0; k < blocks; k++) {
            const uint16 x = vload16(k, ROW(a, w)), y = SECOND(k, ROW(b, w)), sum = x + y + carries[k];
            if (k < full) vstore16(sum, k, ROW(r, w));
            else vstore16(sum, 0, last);
            // At the top, it overflows if two operands of one sign give the other.
            carries[k] = (w == words - 1 ? (x ^ sum) & (y ^ sum) : (x & y) | ((x | y) & ~sum)) >> 31;
        }
        for (size_t n = 16 * full; n < count; n++) ROW(r, w)[n] = last[n % 16];
    }
    if (high < words) return;
    for (size_t k = 0; k < full; k++) {
        const uchar16 given = max(vload16(k, MARKS_OF(a)), vload16(k, MARKS_OF(b)));
        vstore16(max(given, convert_uchar16(carries[k] * OVERFLOW)), k, MARKS_OF(r));
    }
    vstore16(carries[blocks - 1] * OVERFLOW, 0, last);
    for (size_t n = 16 * full; n < count; n++)
        MARKS_OF(r)[n] = max(max(MARKS_OF(a)[n], MARKS_OF(b)[n]), (uchar)last[n % 16]);
}
