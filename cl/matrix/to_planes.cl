// Converts a factor of a matrix product to residues, in the byte planes that planes.cl describes.
//
// A residue is the sum of a number's bytes, each times its weight modulo the prime. For many numbers and primes that is
// a product of byte matrices, which the tensor cores do.
//
// A work-group of WARPS warps takes the 128 numbers of one core matrix, and stages CHUNK words of each at a time in
// local memory. A warp's task is half of those numbers, for 16 primes. A rank is 4 g + q, as in tensor/warp.cl.
#include "matrix/planes.cl"

// Where word w of element e is staged. Element e is at line e / 16 and depth e % 16 of the core matrix. Within its
// half, it is column e / 8 % 8 of fragment e % 8, so that a rank gets the residues of a whole line. The `^` is a
// swizzle that gives the ranks of a read different banks.
#define STAGED_AT(w, e) ((w) * 128 + (((e) / 64 * 64 + (e) / 4 % 2 * 32 + (e) / 8 % 8 * 4 + (e) % 4) ^ (w) % 4 * 8))

// Returns x modulo p, or that plus p if it is 0 or 1. `prime` has p, the reciprocal 2^(32 + s) / p, and s.
INLINE uint nearly_reduced(uint x, uint4 prime) { return x - (mul_hi(x, prime.s1) >> prime.s2) * prime.s0; }

INLINE uint packed(const int *x) { return low_halves(picked(x[0], x[1], 0x40), picked(x[2], x[3], 0x40)); }
#define PACKED_LINE(x) (uint4)(packed(x), packed(x + 4), packed(x + 8), packed(x + 12))

// `powers` has the bytes' weights as [16 primes][8 words][8 primes][rank], with a prime's low bytes in row g and its
// high bytes in row g + 8. The bytes are those of x + 2^(bits - 1), which is never negative, and the fourth word of
// each of `primes` subtracts that offset again. A sum stays below 384 * 255 * 2^15 + 2^17, and so below 2^32.
kernel __attribute__((reqd_work_group_size(32 * WARPS, 1, 1)))
void to_planes(ulong items, ulong first, global const uint *words, ulong8 form, ulong8 submatrix, uint tiles,
               global uchar *out, ulong4 strides, global const uint4 *primes, global const uint4 *powers, uint count) {
    JOIN_TEAM
    DECLARE_LOCAL(staged, 128 * CHUNK)
    const uint id = get_local_id(0), g = team.rank / 4, q = team.rank % 4;
    const uint core = first / (32 * WARPS) + get_group_id(0), depth_steps = CEIL_DIV(DEPTH_OF(submatrix), 64);
    const uint step = core / 64 % depth_steps, tile = core / 64 / depth_steps, line_group = core / 4 % 16;
    const uint first_line = tile % tiles * 128 + line_group * 8, first_k = step * 64 + core % 4 * 16;
    const int length = WORDS_OF(form), rounds = CEIL_DIV(length, 8);
    if (first_line >= LINES_OF(submatrix)) return;  // these lines give sums that nobody reads
    out += OPERAND_TILE_AT(strides, tile, step, 0, 0) + CORE_AT(line_group, core % 4);

    for (int base = 0; base < length; base += CHUNK) {
        const int taken = min(CHUNK, 8 * rounds - base);
        if (base) barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = id; i < 256; i += 32 * WARPS) {  // neighbouring work-items read neighbouring numbers
            const uint e = submatrix.s3 == 1 ? i % 128 : i % 8 * 16 + i / 8 % 16;
            const bool inside = first_line + e / 16 < LINES_OF(submatrix) && first_k + e % 16 < DEPTH_OF(submatrix);
            const ulong n = ELEMENT_AT(submatrix, tile / tiles, first_line + e / 16, first_k + e % 16);
            global const uint *number = words + NUMBER_AT(form, n);
            _Pragma("unroll 4") for (int w = i / 128 * 4; w < taken; w += 8)
                UNROLL for (int j = 0; j < 4; j++) {
                    const uint x = inside && base + w + j < length ? number[(base + w + j) * WORD_STRIDE(form)] : 0;
                    staged[w * 128 + STAGED_AT(j, e)] = x ^ (base + w + j == length - 1 ? 0x80000000u : 0);
                }
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (uint task = id / 32; task < 2 * CEIL_DIV(count, 16); task += WARPS) {
            uint sums[2][8][4] = {0};
            global const uint4 *row = powers + (task / 2 * rounds + base / 8) * 64 + team.rank;
            _Pragma("unroll 2") for (int w = 0; w < taken; w += 8, row += 64) {
                const uint4 x[2] = {row[0], row[32]};
                UNROLL for (int t = 0; t < 8; t += 4) {
                    local const uint4 *at =
                        (local const uint4 *)(staged + w * 128 + STAGED_AT(q, task % 2 * 64 + g * 8 + t));
                    const uint4 y = at[0], z = at[128];
                    UNROLL for (int i = 0; i < 2; i++) {
                        matrix_multiply_add(team, sums[i][t], x[i], (uint2)(y.s0, z.s0));
                        matrix_multiply_add(team, sums[i][t + 1], x[i], (uint2)(y.s1, z.s1));
                        matrix_multiply_add(team, sums[i][t + 2], x[i], (uint2)(y.s2, z.s2));
                        matrix_multiply_add(team, sums[i][t + 3], x[i], (uint2)(y.s3, z.s3));
                    }
                }
            }
            UNROLL for (int i = 0; i < 2; i++) {
                const uint index = task / 2 * 16 + i * 8 + g;
                if (index >= count) continue;
                const uint4 prime = primes[index];
                global uchar *line = out + index * strides.s2 + (task % 2 * 4 + q) * 16;
                const uint middle = prime.s0 / 2;
                if (base)  // go on from the residues of the words before
                    UNROLL for (int k = 0; k < 16; k++)
                        sums[i][k % 8][k / 8] += (char)line[k] + 128 * (char)line[strides.s3 + k] + prime.s0;
                int low[16], high[16], difference[16];
                UNROLL for (int k = 0; k < 16; k++) {
                    const uint sum = sums[i][k % 8][k / 8] + 256 * sums[i][k % 8][2 + k / 8] + middle +
                        (base ? 0 : prime.s3);
                    const int residue = nearly_reduced(sum, prime) - middle;
                    high[k] = (residue >> 7) - (residue >> 31);
                    low[k] = residue - 128 * high[k];
                    difference[k] = low[k] - high[k];
                }
                store_four(line, PACKED_LINE(low));
                store_four(line + strides.s3, PACKED_LINE(high));
                store_four(line + 2 * strides.s3, PACKED_LINE(difference));
            }
        }
    }
}
