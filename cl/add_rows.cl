// serial/add.cl for a CPU and whole transposed arrays of one format: r = a + b, or a - b if SUBTRACT.
// Each word of a wide number lies in a page of its own. So a work-item takes a `run` of up to RUN neighbours through
// one word after another, and reads long stretches of each page. `run` and `pitch` are multiples of 16.
// Where there are too few runs for the cores, each is cut into parts of `part_words`. Then r must not be a or b.
#include "basics.cl"
#include "layouts.cl"

#define SECOND(k, row) (vload16(k, b + (row)) ^ -SUBTRACT)  // a difference is a + ~b + 1

// The carries into word `w`. Each is decided by the nearest word below that does not just pass a carry on.
INLINE uint16 carries_into(uint w, global const uint *a, global const uint *b, size_t k, uint pitch) {
    uint16 carries = SUBTRACT;
    int16 open = -1;
    while (w-- && any(open)) {
        const uint16 x = vload16(k, a + (size_t)w * pitch), sum = x + SECOND(k, (size_t)w * pitch);
        carries = select(carries, as_uint16(sum < x) & 1, open & (sum != ~0u));
        open &= sum == ~0u;
    }
    return carries;
}

kernel void add_rows(ulong items, global const uint *a, global const uint *b, global uint *r, uint words,
                     uint pitch, uint run, uint part_words) {
    if (get_global_id(0) >= items) return;
    const size_t runs = items / CEIL_DIV(words, part_words);
    const size_t first = get_global_id(0) % runs * run, blocks = MIN(run, pitch - first) / 16;
    const uint low = get_global_id(0) / runs * part_words, high = MIN(words, low + part_words);
    uint16 carries[RUN / 16];
    for (size_t k = 0; k < blocks; k++) carries[k] = carries_into(low, a + first, b + first, k, pitch);
    for (uint w = low; w < high; w++) {
        const size_t row = AT(transposed, w, first, words, pitch);
        for (size_t k = 0; k < blocks; k++) {
            const uint16 x = vload16(k, a + row), y = SECOND(k, row), sum = x + y + carries[k];
            vstore16(sum, k, r + row);
            // At the top, it overflows if two operands of one sign give the other.
            carries[k] = (w == words - 1 ? (x ^ sum) & (y ^ sum) : (x & y) | ((x | y) & ~sum)) >> 31;
        }
    }
    for (size_t k = 0; k < blocks && high == words; k++) {
        const uchar16 given =
            max(vload16(k, MARKS(a, words, pitch) + first), vload16(k, MARKS(b, words, pitch) + first));
        vstore16(max(given, convert_uchar16(carries[k] * OVERFLOW)), k, MARKS(r, words, pitch) + first);
    }
}
