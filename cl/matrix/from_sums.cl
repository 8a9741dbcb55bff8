// Rebuilds and rounds the numbers that the sums of planes.cl stand for. A number is the sum of its residues, each times
// the cofactor of its prime, less a multiple of all primes' product. The tensor cores do that sum in bytes.
//
// A warp takes 32 columns of a row, and sums PASS slots of four byte columns at a time. Then each rank takes one
// number, and runs its carries. The first slot sums residue * 2^32 / p, which gives the multiple, and the others are
// words.
#include "matrix/planes.cl"
#include "matrix/rounder.cl"

#define PITCH 34  // of a slot's 32 sums in local memory

// `tables` has one for the first try of rounder.cl, and `whole` entries further on one with all words.
// Each is [pass][16 primes][4 slots][rank]. `negated` is minus the product of all primes.
kernel __attribute__((reqd_work_group_size(32 * WARPS, 1, 1)))
void from_sums(ulong items, ulong first, global const ushort *in, ulong4 steps, uint row_tiles, uint column_tiles,
               uint count, global const uint4 *tables, uint whole, global const uint *negated, int low, int total,
               global uint *words, ulong8 form, ulong8 piece) {
    JOIN_TEAM
    local ulong exchanges[WARPS][4 * PITCH];
    local ulong *exchange_of_slots = exchanges[get_local_id(0) / 32];
    const uint task = (first + get_global_id(0)) / 32, g = team.rank / 4, q = team.rank % 4, tile = task / 512;
    const uint row = tile / column_tiles % row_tiles * 128 + task / 4 % 128;
    const uint column = tile % column_tiles * 128 + task % 4 * 32;
    if (row >= LINES_OF(piece) || column >= DEPTH_OF(piece)) return;
    const bool inside = column + team.rank < DEPTH_OF(piece);
    const ulong n = ELEMENT_AT(piece, tile / column_tiles / row_tiles, row, column + team.rank);
    global uint *number = words + NUMBER_AT(form, n);
    in += SUMS_AT(steps, tile, task / 4 % 128, 0) + task % 4 * 32 + 4 * g;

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
                    y[i] = as_uint2(*(global const ulong *)(in + min(prime + 4 * q + i, count - 1) * steps.s2));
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
                    exchange_of_slots[q * PITCH + 4 * g + e] =
                        lower[0] + ((ulong)lower[1] << 8) + ((ulong)upper[0] << 16) + ((ulong)upper[1] << 24);
                }
                team_sync(team);
                UNROLL for (int slot = 0; slot < 4; slot++) {
                    const int w = base + 4 * u + slot;
                    const ulong sum = exchange_of_slots[slot * PITCH + PLACE_OF(team.rank)];
                    if (!u && !slot && w < start) multiple = (sum + 0x80000000u) >> 32;
                    else if (w < total) {
                        carry = (carry >> 32) + sum + (ulong)multiple * negated[w] + HALF_AT(w, low);
                        uint x = carry;
                        if (rounded(&r, &x, w, low, WORDS_OF(form)) && inside) number[(w - low) * WORD_STEP(form)] = x;
                    }
                }
            }
        }
        if (inside) MARKS_OF(words, form)[n] = r.overflow ? OVERFLOW : 0;
        if (!start || !team_vote(team, inside && is_unsettled(&r))) return;
    }
}
