// Joins the three products of planes.cl in one set of sums, by Horner's rule: after the first and the second, the sums
// are multiplied by the ratio of two weights. The last weight is in the left factor's residues.
//
// The depth is at most 2^16, so a sum stays within 2^30 + 2^17 of zero.

// For each prime, `ratios` has p and then three pairs: a factor c, and c 2^32 / p rounded. The last c is 1.
// The result is x c modulo p, and lies between -p / 7 and 8 p / 7.
INLINE uint times(uint x, int2 factor, uint p) {
    uint quotient = mul_hi((int)x, factor.s1);
#if PTX  // where compilers may multiply in 64 bits
    asm("mul.hi.s32 %0,%1,%2;" : "=r"(quotient) : "r"(x), "r"(factor.s1));
#endif
    return x * (uint)factor.s0 - quotient * p;
}

#define PRIME_OF(ratios, prime) ((uint)(ratios)[4 * (prime)].s0)
#define RATIO_OF(ratios, prime, plane) ((ratios)[4 * (prime) + 1 + (plane)])

// Stores a row's 32 columns from four ranks. Each has two sums of every four in `sums`.
// It adds `sign` times them to `kept` times what is there.
INLINE void store_sums(global uint4 *out, const uint *sums, uint kept, int sign, int2 one, uint p) {
    uint pairs[4] = {0};
    if (kept) {
        const uint4 before = *out;
        pairs[0] = before.s0, pairs[1] = before.s1, pairs[2] = before.s2, pairs[3] = before.s3;
    }
    UNROLL for (int t = 0; t < 4; t++) {
        const uint x = times(sums[4 * t] * sign + (pairs[t] & 0xffff), one, p);
        const uint y = times(sums[4 * t + 1] * sign + (pairs[t] >> 16), one, p);
        pairs[t] = low_halves(min(x, x + p), min(y, y + p));
    }
    store_four(out, (uint4)(pairs[0], pairs[1], pairs[2], pairs[3]));
}

// Both kernels take these. `a_tiles` and `b_tiles` count 128 lines of one matrix, and `depth_steps` 64.
// A task is a tile of sums for one prime and one matrix, and the launch has those from `first_task` up to `end_task`.
#define PRODUCT_PARAMETERS ulong items, uint first_task, uint end_task, \
    global const uchar *a, ulong4 a_steps, uint a_tiles, global const uchar *b, ulong4 b_steps, uint b_tiles, \
    uint depth_steps, global ushort *out, ulong4 out_steps, uint kept, int sign, global const int2 *ratios, uint count
