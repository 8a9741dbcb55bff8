// The modular product of one_modulus.cl, for a modulus that a whole work-group shares. Each work-item multiplies its
// own factors in 52-bit limbs (halves.cl), one column of blocks after another. The warp then reduces its 32 products
// together on the tensor cores (fold.cl).
#include "power/halves.cl"
#include "power/fold.cl"

INLINE void OWN(get_block)(double *x, local const double2 *u, int part) {
    UNROLL for (int k = 0; k < BLOCK / 2; k++) vstore2(u[(part * BLOCK / 2 + k) * PITCH], k, x);
}

// Sets u to a number congruent to u v, or to u u if `squaring`. The two share their code, so that it fits the
// instruction cache. A square sums each product of two different limbs once. When a column of limbs is complete, it is
// doubled, and gets the low or high half of one limb's square.
CALLED void OWN(multiply)(local double2 *u, const double *v, bool squaring, FOLDING_PARAMETERS) {
    double low[8 * PANELS] ALIGNED, made[BLOCK];
    ulong sums[2 * BLOCK] = {0};
    uint carry = 0;
    ROLLED for (int t = 0; t < 2 * PARTS; t++) {
        double x[BLOCK], y[BLOCK];
        const int first = max(0, t - PARTS + 1), stop = squaring ? (t + 1) / 2 : min(t + 1, PARTS);
        ROLLED for (int part = first; part < stop; part++) {
            OWN(get_block)(x, u, part);
            if (squaring) OWN(get_block)(y, u, t - part);
            else OWN(load)(y, v + (t - part) * BLOCK);
            OWN(add_product)(sums, x, y);
        }
        if (squaring) {
            if (t % 2 == 0) {
                OWN(get_block)(x, u, t / 2);
                OWN(add_triangle)(sums, x);
                UNROLL for (int k = 0; k < 2 * BLOCK; k++) sums[k] -= BIASES(k, 2);
            }
            UNROLL for (int i = 0; i < BLOCK / 2; i++) {
                ulong halves[2];
                const double own = LIMB_AT(u, (uint)t * (BLOCK / 2) + i);
                OWN(halves)(own, own, halves, halves + 1);
                UNROLL for (int k = 2 * i; k < 2 * i + 2; k++) sums[k] = 2 * sums[k] + (halves[k % 2] & LIMB_MASK);
            }
        }
        FOR_EACH_LIMB(k) sums[k] += carry, made[k] = as_double(sums[k] & LIMB_MASK), carry = sums[k] >> LIMB;
        if (t < PARTS) OWN(store)(low + t * BLOCK, made);
        else UNROLL for (int k = 0; k < BLOCK / 2; k++)  // no later column needs this block of u
            u[((t - PARTS) * BLOCK / 2 + k) * PITCH] = vload2(k, made);
        FOR_EACH_LIMB(k) sums[k] = sums[BLOCK + k], sums[BLOCK + k] = 0;
    }
    OWN(fold)(u, low, FOLDING);
}
