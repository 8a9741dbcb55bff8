// serial/add.cl for a CPU and whole transposed arrays of one format: r = a + b, or a - b if SUBTRACT.
// Each word of a wide number lies in a page of its own. So a work-item takes a `run` of up to RUN neighbours through
// one word after another, and reads long stretches of each page. `run` and `pitch` are multiples of 16.
#include "basics.cl"
#include "layouts.cl"

kernel void add_rows(ulong items, global const uint *a, global const uint *b, global uint *r, uint words,
                     uint pitch, uint run) {
    if (get_global_id(0) >= items) return;
    const size_t first = get_global_id(0) * run, blocks = MIN(run, pitch - first) / 16;
    uint16 carries[RUN / 16];  // a difference is a + ~b + 1
    for (size_t k = 0; k < blocks; k++) carries[k] = SUBTRACT;
    for (uint w = 0; w < words; w++) {
        const size_t row = AT(transposed, w, first, words, pitch);
        for (size_t k = 0; k < blocks; k++) {
            const uint16 x = vload16(k, a + row), y = vload16(k, b + row) ^ -SUBTRACT, sum = x + y + carries[k];
            vstore16(sum, k, r + row);
            // At the top, it overflows if two operands of one sign give the other.
            carries[k] = (w == words - 1 ? (x ^ sum) & (y ^ sum) : (x & y) | ((x | y) & ~sum)) >> 31;
        }
    }
    for (size_t k = 0; k < blocks; k++) {
        const uchar16 given = max(vload16(k, MARKS(a, words, pitch) + first), vload16(k, MARKS(b, words, pitch) + first));
        vstore16(max(given, convert_uchar16(carries[k] * OVERFLOW)), k, MARKS(r, words, pitch) + first);
    }
}
