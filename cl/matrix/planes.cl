// The memory layout of a matrix product on NVIDIA's tensor cores, and the helpers that its kernels share.
//
// The product is taken in a residue number system; bigfix/_matrix/_moduli.py has the arithmetic. to_planes.cl converts
// the factors to residues, multiply_warps.cl or multiply_warpgroups.cl multiplies those, and crt.cl converts back.
//
// The primes are below 2^15, so a residue of least magnitude is low + 128 high, for two signed bytes of the same sign.
// Their difference is a signed byte too. So Karatsuba's three products of bytes give the product of two residues:
//
//     129 (low low) + 16512 (high high) - 128 (difference difference).
//
// A factor is stored in these units. A line is a row of the left factor or a column of the right one, and the depth
// is the axis that is summed.
//   plane          the matrix of one kind of byte (low, high or difference), for one prime
//   operand tile   128 lines by a depth of 64 from one plane, which one step of the main loop reads
//   core matrix    8 lines by a depth of 16, the unit of `ldmatrix` and `wgmma`. A tile is 16 by 4 of them.
//
// The sums are residues of 16 bits each, in tiles of 128 by 128.
#include "matrix/numbers.cl"
#include "lanes.cl"

#if PTX
#include "tensor/ptx.cl"
// Local memory that is declared in PTX can take all of the 48 KiB.
#define DECLARE_LOCAL(name, words)                                                                   \
    uint name##_at;                                                                                  \
    asm volatile("{.shared .align 128 .b32 " #name "[%1]; mov.u32 %0," #name ";}" : "=r"(name##_at) : "n"(words)); \
    const slot name = (slot)(size_t)name##_at;
#else
#include "tensor/portable.cl"
#define DECLARE_LOCAL(name, words) local uint name[words] __attribute__((aligned(16)));
#endif
typedef local uint *slot;

#define OPERAND_TILE 8192  // bytes
// The offset in bytes of a core matrix within its operand tile.
#define CORE_AT(line_group, depth_group) (((line_group) * 4 + (depth_group)) * 128)
// The offset of an operand tile. `tile` counts 128 lines, through all matrices of the stack, and `step` a depth of 64.
#define OPERAND_TILE_AT(strides, tile, step, prime, plane) \
    ((tile) * (strides).s0 + (step) * (strides).s1 + (prime) * (strides).s2 + (plane) * (strides).s3)
// The offset of one row of a tile of sums. `tile` counts through all matrices of the stack.
#define SUMS_AT(strides, tile, row, prime) ((tile) * (strides).s0 + (row) * (strides).s1 + (prime) * (strides).s2)
// Where a column's sum is stored among 32. Rank 4 g + q gets columns 8 t + 2 q and the next from the tensor cores, for
// each t, and stores them side by side.
#define PLACE_OF(column) ((column) / 2 % 4 * 8 + (column) / 8 % 4 * 2 + (column) % 2)

// Returns four of the eight bytes of y:x, each named by a hexadecimal digit of `which`.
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

// Stores four words with one instruction. Left to themselves, compilers store them one by one.
INLINE void store_four(global void *to, uint4 x) {
#if PTX
    asm volatile("st.global.v4.u32 [%0],{%1,%2,%3,%4};"
        :: "l"(to), "r"(x.s0), "r"(x.s1), "r"(x.s2), "r"(x.s3) : "memory");
#else
    *(global uint4 *)to = x;
#endif
}
