// How the residues of a matrix product lie in memory on their way through the tensor cores, and what all its kernels
// share. bigfix/_matrix/_moduli.py has the method.
//
// The primes are below 2^15, so a residue nearest to zero is low + 128 high, for two signed bytes of the same sign.
// Their difference is a signed byte too. So Karatsuba's three products of bytes give the product of two residues:
//     129 (low low) + 16512 (high high) - 128 (difference difference).
// Each of the three kinds of byte has a plane. A core of a plane is 8 lines by a depth of 16, and a slab is 16 by 4
// cores, which is what a step of a product reads. The sums are 16 bits each, in tiles of 128 by 128.
#include "matrix/numbers.cl"
#include "lanes.cl"

#if PTX
#include "tensor/ptx.cl"
// Declared in PTX, the memory can take all of the 48 KiB.
#define DECLARE_LOCAL(name, words)                                                                   \
    uint name##_at;                                                                                  \
    asm volatile("{.shared .align 128 .b32 " #name "[%1]; mov.u32 %0," #name ";}" : "=r"(name##_at) : "n"(words)); \
    const room name = (room)(size_t)name##_at;
#else
#include "tensor/portable.cl"
#define DECLARE_LOCAL(name, words) local uint name[words] __attribute__((aligned(16)));
#endif
typedef local uint *room;

#define SLAB 8192  // bytes
#define CORE_AT(line_group, depth_group) (((line_group) * 4 + (depth_group)) * 128)
// `tile` counts 128 lines, through all matrices, and `step` a depth of 64.
#define SLAB_AT(steps, tile, step, prime, plane) \
    ((tile) * (steps).s0 + (step) * (steps).s1 + (prime) * (steps).s2 + (plane) * (steps).s3)
// Of a row's 128 sums. `tile` counts through all matrices.
#define SUMS_AT(steps, tile, row, prime) ((tile) * (steps).s0 + (row) * (steps).s1 + (prime) * (steps).s2)
// A work-item holds columns 8 t + 2 q and the next, for each t. Within 32 columns its sums lie side by side.
#define PLACE_OF(column) ((column) / 2 % 4 * 8 + (column) / 8 % 4 * 2 + (column) % 2)

// The low halves of x and y, and the high ones.
INLINE uint low_halves(uint x, uint y) { return as_uint((ushort2)(as_ushort2(x).s0, as_ushort2(y).s0)); }
INLINE uint high_halves(uint x, uint y) { return as_uint((ushort2)(as_ushort2(x).s1, as_ushort2(y).s1)); }
