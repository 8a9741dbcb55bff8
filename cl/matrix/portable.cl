// A matrix product in a residue number system with primes of 23 bits, for any device. The three kernels convert the
// factors to residues, multiply those modulo each prime, and convert back by the CRT. bigfix/_matrix/_moduli.py has the
// arithmetic, and numbers.cl defines lines and depth.
//
// A work-item has LANES lines side by side in a vector. With DOUBLES it holds integers in doubles, which is fastest on
// a CPU: a residue is then at most 2^22 in size, no sum reaches 2^53, and so nothing is ever rounded.
//
// The residues of a factor are stored as [matrix][prime][...], in vectors of LANES lines at one depth. Those of the
// sums are [matrix][tile][prime][LANES rows][VECTORS of columns]. `count` is the number of primes.
#include "lanes.cl"
#include "matrix/numbers.cl"
#include "matrix/rounder.cl"

#if DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define RESIDUE double
#define SUM double
#define MOST_TERMS 256
#else
#define RESIDUE int
#define SUM long
#define MOST_TERMS 65536
#endif
typedef JOIN(RESIDUE, LANES) residues;
typedef JOIN(SUM, LANES) sums;
#define AS_SUMS(x) JOIN(JOIN(convert_, SUM), LANES)(x)
#define AS_RESIDUES(x) JOIN(JOIN(convert_, RESIDUE), LANES)(x)
#define AS_LONGS(x) JOIN(convert_long, LANES)(x)
#define TILE (LANES * VECTORS)  // vectors of sums

INLINE sums reduced(sums x, SUM p) {
#if DOUBLES
    return x - p * rint(x * (1 / p));
#else
    return x % p;
#endif
}

#define LIMBS 32  // of 24 bits, that are summed at once

// Converts a submatrix of a factor to residues, one vector for each work-item. Row i of `powers` has the weight of limb
// i modulo each prime. The limbs are those of x + 2^(bits - 1), which is never negative, and `starts` subtracts that
// offset again.
kernel void to_residues(ulong items, ulong first, global const uint *words, ulong8 form, ulong8 submatrix,
                        global residues *out, uint groups, uint group_stride, uint depth_stride,
                        global const RESIDUE *primes, global const RESIDUE *powers, uint count) {
    if (get_global_id(0) >= items) return;
    const ulong item = first + get_global_id(0), plane = (ulong)groups * DEPTH_OF(submatrix);
    const uint matrix = item / plane, at = item % plane;
    const uint group = at / group_stride % groups, k = at / depth_stride % DEPTH_OF(submatrix);
    const uint padded = CEIL_DIV(count, 8) * 8;
    global const RESIDUE *starts = primes + padded;
    out += matrix * plane * count + at;

    ulong places[LANES];
    UNROLL for (uint lane = 0; lane < LANES; lane++) {  // lines past the last repeat it
        const ulong n = ELEMENT_AT(submatrix, matrix, min(group * LANES + lane, LINES_OF(submatrix) - 1), k);
        places[lane] = NUMBER_AT(form, n);
    }
    for (int base = 0; base < WORDS_OF(form); base += LIMBS / 4 * 3) {
        sums limbs[LIMBS];
        const int length = min(LIMBS, (WORDS_OF(form) - base) / 3 * 4);
        for (int i = 0; i < length; i += 4) {
            const int w = base + i / 4 * 3;
            word x[3];
            UNROLL for (int j = 0; j < 3; j++) {
                uint lanes[LANES];
                UNROLL for (int lane = 0; lane < LANES; lane++)
                    lanes[lane] = words[places[lane] + (w + j) * WORD_STRIDE(form)];
                x[j] = LOAD_LANES(lanes);
            }
            x[2] ^= w + 3 == WORDS_OF(form) ? 0x80000000u : 0;
            const word parts[4] = {x[0], funnel(x[0], x[1], 24), funnel(x[1], x[2], 16), x[2] >> 8};
            UNROLL for (int j = 0; j < 4; j++) limbs[i + j] = AS_SUMS(JOIN(as_int, LANES)(parts[j] & 0xffffff));
        }
        for (uint prime = 0; prime < count; prime += 8) {
            sums s[8];
            UNROLL for (uint j = 0; j < 8; j++)
                s[j] = base && prime + j < count ? AS_SUMS(out[(prime + j) * plane]) : (sums)starts[prime + j];
            global const RESIDUE *row = powers + (ulong)(base / 3 * 4) * padded + prime;
            for (int i = 0; i < length; i++, row += padded)
                UNROLL for (int j = 0; j < 8; j++) s[j] += limbs[i] * (SUM)row[j];
            UNROLL for (uint j = 0; j < 8; j++)
                if (prime + j < count) out[(prime + j) * plane] = AS_RESIDUES(reduced(s[j], primes[prime + j]));
        }
    }
}

// Multiplies residues, one tile and one prime for each work-item. It stores `sign` times the product, added to what is
// there if `accumulate`.
kernel void multiply(ulong items, ulong first, global const residues *a, uint a_groups, uint a_group_stride,
                     uint a_depth_stride, global const residues *b, uint b_groups, uint b_group_stride,
                     uint b_depth_stride, uint depth, global residues *out, uint accumulate, int sign,
                     global const RESIDUE *primes, uint count) {
    if (get_global_id(0) >= items) return;
    const uint across = b_groups / VECTORS, tiles = a_groups * across;
    const ulong item = first + get_global_id(0), plane = item / tiles;
    const uint tile = item % tiles, prime = plane % count;
    a += plane * a_groups * depth + tile % a_groups * a_group_stride;
    b += plane * b_groups * depth + tile / a_groups * VECTORS * b_group_stride;
    out += ((plane / count * tiles + tile) * count + prime) * TILE;

    const SUM p = primes[prime];
    sums s[TILE];
    UNROLL for (int t = 0; t < TILE; t++) s[t] = accumulate ? AS_SUMS(out[t]) * (SUM)sign : 0;
    for (uint base = 0; base < depth; base += MOST_TERMS) {
        for (uint left = min(depth - base, (uint)MOST_TERMS); left; left--, a += a_depth_stride, b += b_depth_stride)
            UNROLL for (int v = 0; v < VECTORS; v++) {
                const sums y = AS_SUMS(b[v * b_group_stride]);
                UNROLL for (int row = 0; row < LANES; row++)
                    s[row * VECTORS + v] += y * (SUM)((global const RESIDUE *)a)[row];
            }
        UNROLL for (int t = 0; t < TILE; t++) s[t] = reduced(s[t], p);
    }
    UNROLL for (int t = 0; t < TILE; t++) out[t] = AS_RESIDUES(s[t] * (SUM)sign);
}

#define PASS 4  // words that are summed at once

// Converts the sums back by the CRT and rounds them, one vector for each work-item. For each prime, `fractions` has
// 2^40 / p, and `digits` a row with the 16-bit digits of its cofactor. A last row has minus the product of all primes.
kernel void crt(ulong items, ulong first, global const residues *in, uint row_groups, uint across, uint count,
                    global const RESIDUE *fractions, global const RESIDUE *digits, int low, int total,
                    global uint *words, ulong8 form, ulong8 submatrix) {
    if (get_global_id(0) >= items) return;
    const ulong item = first + get_global_id(0);
    const uint matrix = item / TILE / (row_groups * across), tile = item / TILE % (row_groups * across);
    const uint t = item % TILE;
    const uint row = tile % row_groups * LANES + t / VECTORS;
    const uint column = (tile / row_groups * VECTORS + t % VECTORS) * LANES;
    if (row >= LINES_OF(submatrix) || column >= DEPTH_OF(submatrix)) return;
    const uint used = min((uint)LANES, DEPTH_OF(submatrix) - column), row_length = 2 * (total + PASS);
    const ulong n = ELEMENT_AT(submatrix, matrix, row, column);
    in += item / TILE * count * TILE + t;

    sums fraction = 0;
    for (uint prime = 0; prime < count; prime++) fraction += AS_SUMS(in[prime * TILE]) * (SUM)fractions[prime];
    const sums multiple = AS_SUMS((AS_LONGS(fraction) + (1l << 39)) >> 40);

    for (int start = FIRST_TRY(low);; start = 0) {
        rounder r = NEW_ROUNDER;
        integer carry = 0;
        for (int base = start; base < total; base += PASS) {
            global const RESIDUE *column_digits = digits + 2 * base;
            sums s[2 * PASS];
            UNROLL for (int j = 0; j < 2 * PASS; j++) s[j] = multiple * (SUM)column_digits[count * row_length + j];
            for (uint prime = 0; prime < count; prime++, column_digits += row_length) {
                const sums y = AS_SUMS(in[prime * TILE]);
                UNROLL for (int j = 0; j < 2 * PASS; j++) s[j] += y * (SUM)column_digits[j];
            }
            UNROLL for (int j = 0; j < PASS; j++) {
                const int w = base + j;
                const integer lower = carry + AS_LONGS(s[2 * j]) + (long)HALF_AT(w, low);
                const integer upper = (lower >> 16) + AS_LONGS(s[2 * j + 1]);
                word x = NARROW(AS_WIDE((lower & 0xffff) | upper << 16));
                carry = upper >> 16;
                if (w >= total || !rounded(&r, &x, w, low, WORDS_OF(form))) continue;
                uint lanes[LANES];
                STORE_LANES(x, lanes);
                for (uint lane = 0; lane < used; lane++)
                    words[NUMBER_AT(form, n + lane) + (w - low) * WORD_STRIDE(form)] = lanes[lane];
            }
        }
        if (start && is_unsettled(&r)) continue;
        uint lanes[LANES];
        STORE_LANES(r.overflow, lanes);
        for (uint lane = 0; lane < used; lane++) MARKS_OF(words, form)[n + lane] = lanes[lane] ? OVERFLOW : 0;
        return;
    }
}
