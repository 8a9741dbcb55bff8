// A whole modular power by Montgomery's method, in one work-item: R = X^C mod B, for an odd B.
//
// A is the base in Montgomery form: X * 2^(LIMB * LIMBS), modulo any multiple of B. A and B fit the limbs, none of A, B
// and C is negative, and C is not zero. Other operands give any value. A result of zero may come out as B.
//
// Template: LIMB, the bits in a limb; LIMBS, the limbs in a number; BLOCK, the limbs in a block, which divides LIMBS;
// and WINDOW, the most exponent bits that are taken at once. `window_table` has room for 2^WINDOW - 1 numbers.
//
// Montgomery's product of u and v is (u v + q B) / 2^(LIMB * LIMBS), where q makes the division exact. So products stay
// in Montgomery form, and a last one with 1 converts back. Each of four files supplies that product and the square, on
// numbers that need not be below B. They get B as `m`, and -1 / m modulo 2^LIMB as `inverse`.
//
//   doubles.cl   52-bit limbs in doubles, in blocks   a GPU with fast doubles
//   blocks.cl    32-bit limbs, in blocks              any other GPU
//   columns.cl   32-bit limbs, all in registers       short numbers on a GPU
//   rows.cl      limbs of up to 29 bits               a CPU
#include "power/limbs.cl"

#if LIMB == 52
#include "power/doubles.cl"
#elif BLOCK > 1
#include "power/blocks.cl"
#elif LIMB == 32
#include "power/columns.cl"
#else
#include "power/rows.cl"
#endif
#include "power/windows.cl"

INLINE void OWN(power)(R_PLACE r, A_PLACE a, B_PLACE b, C_PLACE c, global word *window_table) {
    global OWN(limb) *const table = (global OWN(limb) *)window_table;
    OWN(limb) u[LIMBS] ALIGNED, v[LIMBS] ALIGNED, m[LIMBS] ALIGNED;
    OVER_WORDS for (int k = 0; k < LIMBS; k++) u[k] = v[k] = table[k] = LIMB_OF(A, k), m[k] = LIMB_OF(B, k);
    // An odd number is its own inverse modulo 8, and each of Newton's steps doubles the bits that are right.
    wide inverse = -FROM_LIMB(m[0]);
    UNROLL for (int step = 0; step < 5; step++) inverse *= 2 + FROM_LIMB(m[0]) * inverse;

    OWN(raise)(u, v, table, c, m, inverse);

    // (u + q B) / 2^(LIMB * LIMBS) is less than 1 + B.
    OVER_LIMBS v[k] = (OWN(limb))(k == 0);
    OWN(multiply)(u, v, m, inverse);
    OWN(put_limbs)(r, u);
}
