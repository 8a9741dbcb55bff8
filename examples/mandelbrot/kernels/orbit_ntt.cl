// One step of the reference orbit z -> z^2 + c for a single very long z = x + y i, as two kernels that each fill the
// device: `multiply` forms (x + y)(x - y) and 2 x y by NTTs modulo three primes, and `combine` applies the CRT and adds
// c. _iterate/_ntt_stepper.py launches them, and defines DIGIT_BITS, LIFT, GROUP, LEVELS, TEAM, BLOCK, LANES and PTX.
//
// bigfix would leave the sums and the carries of one number to one work-group, which takes most of a step. Here the
// digits are signed and redundant, so no carry travels far. A number is `blocks` blocks of four digits, lowest first,
// and the last block begins with its one whole digit. The radix is 2^DIGIT_BITS, and a digit is at most 3.01 HALF in
// size.
//
// `factors` has x + y and x - y, then 2 x and y. Each comes once for each prime, since bigfix's NTT takes unsigned
// words: a negative digit has LIFT times the prime added. A coefficient of a product is below 2^78, so its three
// residues determine it and its sign.
#include <lanes.cl>
#define PRIMITIVE INLINE
#define DECLARE_LOCAL(name, words) local uint name[words] __attribute__((aligned(64)));
#include <transform/residues.cl>
#include <transform/rows.cl>
#include <transform/pieces.cl>

#define POINTS (1 << LEVELS)
#define HALF (1 << (DIGIT_BITS - 1))
#define FACTOR(product, second, which) (factors + ((2 * (product) + (second)) * 3 + (which)) * blocks)

// A work-group of TEAM work-items computes one row of one product: an NTT convolution of POINTS blocks, modulo one
// prime. With TEAM = 1 it uses no local memory, and has a second row of `products` as scratch, after all the others.
kernel void multiply(uint items, global const block *factors, global block *products, global const uint *tables,
                     int rows, int blocks) {
    const shape s = {tables, rows, LEVELS};
    const int group = get_group_id(0), product = group / (3 * rows), index = group - product * 3 * rows;
    global block *const out = products + group * POINTS;
#if TEAM > 1
    DECLARE_TILES(2 * POINTS)
    const tile x = tiles, y = x + POINTS;
#else
    const tile x = out, y = out + 6 * rows * POINTS;
#endif
    multiply_row(out, FACTOR(product, 0, index % 3), blocks, FACTOR(product, 1, index % 3), blocks, s, index, x, y,
                 get_local_id(0), TEAM);
}

// Removes the lowest digit from `rest` and returns it, as a balanced digit.
INLINE int take_digit(long *rest) {
    const long above = (*rest + HALF) >> DIGIT_BITS;
    const int digit = *rest - above * 2 * HALF;
    *rest = above;
    return digit;
}

// Each coefficient is cut into three digits, of which the highest is below 2^20. A new digit is the sum of a low, a
// middle and a high one, and a digit of c. Leaving out the coefficients below the last digit is an error of less than
// one ulp.
//
// Two adjacent work-items take the same block of the two products. The first two in a work-group only supply the digits
// that spill over from the block below.
kernel void combine(uint items, global block *factors, global const block *products, global const uint *tables,
                    int rows, int blocks, global const int4 *c) {
    local int4 own[GROUP], spilled[GROUP];
    const shape s = {tables, rows, LEVELS};
    const int rank = get_local_id(0), product = rank % 2;
    const int at = get_group_id(0) * (GROUP / 2 - 1) + rank / 2 - 1, inside = clamp(at, 0, blocks - 1);
    const int4 addend = c[product * blocks + inside];
    uint digits[3][BLOCK];
    prime m[3];
    mixed_digits(digits, m, products + product * 3 * rows * POINTS, s, min(at, inside) + blocks - 1);

    int sums[8] = {0};
    UNROLL for (int k = 0; k < 4; k++) {
        const int top = digits[2][k] - (digits[2][k] > m[2].p / 2 ? m[2].p : 0);
        long upper = digits[1][k] + (long)top * (int)m[1].p;
        long rest = digits[0][k] + (long)take_digit(&upper) * (int)m[0].p;
        sums[k] += take_digit(&rest);
        rest += (long)(int)upper * (int)m[0].p;
        sums[k + 1] += take_digit(&rest);
        sums[k + 2] += rest;
    }
    own[rank] = vload4(0, sums) + addend, spilled[rank] = vload4(1, sums);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (rank < 2 || at >= blocks) return;
    const int4 x = own[rank - product] + spilled[rank - product - 2],
               y = own[rank - product + 1] + spilled[rank - product - 1];
    const int4 both[2] = {product ? 2 * x : x + y, product ? y : x - y};
    UNROLL for (int second = 0; second < 2; second++)
        UNROLL for (int k = 0; k < 3; k++)
            FACTOR(product, second, k)[at] = as_uint4(both[second]) + (as_uint4(both[second] >> 31) & LIFT * m[k].p);
}
