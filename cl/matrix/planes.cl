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
    const slot name = (slot)(size_t)name##_at;
#else
#include "tensor/portable.cl"
#define DECLARE_LOCAL(name, words) local uint name[words] __attribute__((aligned(16)));
#endif
typedef local uint *slot;

#define SLAB 8192  // bytes
#define CORE_AT(line_group, depth_group) (((line_group) * 4 + (depth_group)) * 128)
// `tile` counts 128 lines, through all matrices, and `step` a depth of 64.
#define SLAB_AT(steps, tile, step, prime, plane) \
    ((tile) * (steps).s0 + (step) * (steps).s1 + (prime) * (steps).s2 + (plane) * (steps).s3)
// Of a row's 128 sums. `tile` counts through all matrices.
#define SUMS_AT(steps, tile, row, prime) ((tile) * (steps).s0 + (row) * (steps).s1 + (prime) * (steps).s2)
// A work-item holds columns 8 t + 2 q and the next, for each t. Within 32 columns its sums lie side by side.
#define PLACE_OF(column) ((column) / 2 % 4 * 8 + (column) / 8 % 4 * 2 + (column) % 2)

// Four of the eight bytes of y:x, each named by a hexadecimal digit of `which`.
INLINE uint picked(uint x, uint y, uint which) {
    uint result = 0;
#if PTX
    asm("prmt.b32 %0,%1,%2,%3;" : "=r"(result) : "r"(x), "r"(y), "r"(which));
#else
    for (int k = 0; k < 4; k++) result |= (uint)(uchar)(upsample(y, x) >> 8 * (which >> 4 * k & 7)) << 8 * k;
#endif
    return result;
}
#define low_halves(x, y) picked(x, y, 0x5410)
#define high_halves(x, y) picked(x, y, 0x7632)

// Left to themselves, compilers store these word by word.
INLINE void store_four(global void *to, uint4 x) {
#if PTX
    asm volatile("st.global.v4.u32 [%0],{%1,%2,%3,%4};"
        :: "l"(to), "r"(x.s0), "r"(x.s1), "r"(x.s2), "r"(x.s3) : "memory");
#else
    *(global uint4 *)to = x;
#endif
}
