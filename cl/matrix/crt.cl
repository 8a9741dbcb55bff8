// Converts the sums of a tensor-core matrix product from residues back to numbers by the CRT, and rounds them.
// planes.cl has the layout of the sums, and bigfix/_matrix/_moduli.py the arithmetic.
//
// A number is the sum of its residues, each times the cofactor of its prime, less a multiple of the product of all
// primes. For many numbers that sum is a product of byte matrices, which the tensor cores do.
//
// A warp takes 32 entries of a row. It sums PASS word columns at a time, each of four byte columns. The ranks then
// exchange the sums, so that each has one number, and runs its carries. The first word column is no word of the number:
// it sums residue * 2^32 / p, which gives the multiple.
//
// The host defines WARPS, the warps in a work-group; PASS; and OVERFLOW, the mark of a result that does not fit.
#include "matrix/planes.cl"
#include "matrix/rounder.cl"

#define PITCH 34  // from one word column's 32 sums to the next, in local memory

// `tables` has the cofactors' bytes for the first try of rounder.cl, and from index `whole` those for all words. Each
// is [pass][16 primes][4 word columns][rank]. `negated` is minus the product of all `count` primes.
kernel __attribute__((reqd_work_group_size(32 * WARPS, 1, 1)))
void crt(ulong items, ulong first, global const ushort *in, ulong4 strides, uint row_tiles, uint column_tiles,
               uint count, global const uint4 *tables, uint whole, global const uint *negated, int low, int total,
               global uint *words, ulong8 form, ulong8 submatrix) {
    JOIN_TEAM
    local ulong exchanges[WARPS][4 * PITCH];
    local ulong *word_sums = exchanges[get_local_id(0) / 32];
    const uint task = (first + get_global_id(0)) / 32, g = team.rank / 4, q = team.rank % 4, tile = task / 512;
    const uint row = tile / column_tiles % row_tiles * 128 + task / 4 % 128;
    const uint column = tile % column_tiles * 128 + task % 4 * 32;
    if (row >= LINES_OF(submatrix) || column >= DEPTH_OF(submatrix)) return;
    const bool inside = column + team.rank < DEPTH_OF(submatrix);
    const ulong n = ELEMENT_AT(submatrix, tile / column_tiles / row_tiles, row, column + team.rank);
    global uint *number = words + NUMBER_AT(form, n);
    in += SUMS_AT(strides, tile, task / 4 % 128, 0) + task % 4 * 32 + 4 * g;

    ROLLED for (int start = FIRST_TRY(low);; start = 0) {
        rounder r = NEW_ROUNDER;
        ulong carry = 0;
        uint multiple = 0;
        global const uint4 *table = tables + (start ? 0 : whole) + team.rank;
        ROLLED for (int base = start - 1; base < total; base += PASS) {
            uint sums[2][PASS / 2][4] = {0};
            _Pragma("unroll 2") for (uint prime = 0; prime < count; prime += 16, table += 8 * PASS) {
                uint2 y[4];  // four primes of four numbers; the table is zero for primes past the last
                UNROLL for (uint i = 0; i < 4; i++)
                    y[i] = as_uint2(*(global const ulong *)(in + min(prime + 4 * q + i, count - 1) * strides.s2));
#define HALVES(x, y) low_halves(x, y), high_halves(x, y)
#define ROWS(s) (uint4)(HALVES(y[0].s, y[1].s), HALVES(y[2].s, y[3].s))
                const uint4 x[2] = {ROWS(s0), ROWS(s1)};
                UNROLL for (uint u = 0; u < PASS / 4; u++) {
                    const uint4 digits = table[32 * u];
                    UNROLL for (uint i = 0; i < 2; i++) {
                        matrix_multiply_add(team, sums[i][2 * u], x[i], digits.lo);
                        matrix_multiply_add(team, sums[i][2 * u + 1], x[i], digits.hi);
                    }
                }
            }
            UNROLL for (int u = 0; u < PASS / 4; u++) {
                if (base + 4 * u >= total) continue;
                team_sync(team);
                UNROLL for (uint e = 0; e < 4; e++) {
                    const uint *lower = sums[e / 2][2 * u] + e % 2 * 2, *upper = sums[e / 2][2 * u + 1] + e % 2 * 2;
                    word_sums[q * PITCH + 4 * g + e] =
                        lower[0] + ((ulong)lower[1] << 8) + ((ulong)upper[0] << 16) + ((ulong)upper[1] << 24);
                }
                team_sync(team);
                UNROLL for (int j = 0; j < 4; j++) {
                    const int w = base + 4 * u + j;
                    const ulong sum = word_sums[j * PITCH + PLACE_OF(team.rank)];
                    if (!u && !j && w < start) multiple = (sum + 0x80000000u) >> 32;
                    else if (w < total) {
                        carry = (carry >> 32) + sum + (ulong)multiple * negated[w] + HALF_AT(w, low);
                        uint x = carry;
                        if (rounded(&r, &x, w, low, WORDS_OF(form)) && inside)
                            number[(w - low) * WORD_STRIDE(form)] = x;
                    }
                }
            }
        }
        if (inside) MARKS_OF(words, form)[n] = r.overflow ? OVERFLOW : 0;
        if (!start || !team_vote(team, inside && is_unsettled(&r))) return;
    }
}
