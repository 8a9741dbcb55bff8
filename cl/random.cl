// Fills the fractions of an array with random bits and clears the rest. Words 4 g to 4 g + 3 of number n
// are Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011) of the counter (n, g, 0, 0) under the seed, so
// neither the device nor the layout changes them. The host defines LAYOUT.
#include "basics.cl"
#include "layouts.cl"

kernel void random_fractions(ulong items, global uint *to, uint count, uint words, uint span, uint pitch,
                             uint frac_bits, ulong seed) {
    if (get_global_id(0) >= items) return;
    const size_t id = get_global_id(0);
    const uint groups = CEIL_DIV(words, 4);
    const uint n = IS_ROWS(LAYOUT) ? id / groups : id % count, group = IS_ROWS(LAYOUT) ? id % groups : id / count;

    uint4 x = (uint4)(n, group, 0, 0);
    uint2 key = (uint2)((uint)seed, (uint)(seed >> 32));
    for (int round = 0; round < 10; round++) {
        const ulong p = (ulong)0xD2511F53u * x.s0, q = (ulong)0xCD9E8D57u * x.s2;
        x = (uint4)((uint)(q >> 32) ^ x.s1 ^ key.s0, (uint)q, (uint)(p >> 32) ^ x.s3 ^ key.s1, (uint)p);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }

    const uint drawn[4] = {x.s0, x.s1, x.s2, x.s3};
    UNROLL for (uint k = 0; k < 4; k++) {
        const uint w = 4 * group + k, kept = min(sub_sat(frac_bits, 32 * w), 32u);
        if (w < words) to[AT(LAYOUT, w, n, words, pitch)] = drawn[k] & (uint)((1ul << kept) - 1);
    }
    if (group == 0) MARKS(to, span, pitch)[n] = 0;
}
