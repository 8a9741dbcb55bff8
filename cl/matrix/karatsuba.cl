// What the two tensor-core product kernels share: combining Karatsuba's three products of bytes modulo a prime, and
// storing the sums. planes.cl has the three weights and the layout.
//
// All three products go into one set of accumulators, by Horner's rule: after the first and after the second, the sums
// are multiplied by the ratio of two weights modulo the prime. The last weight is already in the left factor's
// residues.
//
// The depth is at most 2^16, so a sum stays within 2^30 + 2^17 of zero.

// Multiplies by a constant c modulo p, by Shoup's method: `factor` has c, and c 2^32 / p rounded. The result lies
// between -p / 7 and 8 p / 7.
INLINE uint times_mod(uint x, int2 factor, uint p) {
    uint quotient = mul_hi((int)x, factor.s1);
#if PTX  // where compilers may multiply in 64 bits
    asm("mul.hi.s32 %0,%1,%2;" : "=r"(quotient) : "r"(x), "r"(factor.s1));
#endif
    return x * (uint)factor.s0 - quotient * p;
}

// For each prime, `ratios` has p and then the factor that follows each of the three products. The last is 1.
#define PRIME_OF(ratios, prime) ((uint)(ratios)[4 * (prime)].s0)
#define RATIO_OF(ratios, prime, plane) ((ratios)[4 * (prime) + 1 + (plane)])

// Stores `sign` times eight sums as 16-bit residues, added to those at `out` if `accumulate`. They are the first two of
// every four in `sums`. Four ranks together store 32 columns of a row.
INLINE void store_sums(global uint4 *out, const uint *sums, uint accumulate, int sign, int2 one, uint p) {
    uint pairs[4] = {0};
    if (accumulate) {
        const uint4 before = *out;
        pairs[0] = before.s0, pairs[1] = before.s1, pairs[2] = before.s2, pairs[3] = before.s3;
    }
    UNROLL for (int t = 0; t < 4; t++) {
        const uint x = times_mod(sums[4 * t] * sign + (pairs[t] & 0xffff), one, p);
        const uint y = times_mod(sums[4 * t + 1] * sign + (pairs[t] >> 16), one, p);
        pairs[t] = low_halves(min(x, x + p), min(y, y + p));
    }
    store_four(out, (uint4)(pairs[0], pairs[1], pairs[2], pairs[3]));
}

// The parameters of both product kernels. `a_tiles` and `b_tiles` count the operand tiles along the lines of one
// matrix, and `depth_steps` those along the depth. `count` is the number of primes. A task is one tile of sums for one
// prime and one matrix, and the launch does those from `first_task` up to `end_task`.
#define PRODUCT_PARAMETERS ulong items, uint first_task, uint end_task, \
    global const uchar *a, ulong4 a_strides, uint a_tiles, global const uchar *b, ulong4 b_strides, uint b_tiles, \
    uint depth_steps, global ushort *out, ulong4 out_strides, uint accumulate, int sign, \
    global const int2 *ratios, uint count
