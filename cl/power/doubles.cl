// Montgomery's product in 52-bit limbs, for a GPU with fast doubles. montgomery.cl has the interface, and halves.cl the
// products of limbs. Each work-item has one number.
//
// The numbers stay in private memory, and the product is scanned by columns of blocks. The limbs hold two bits more
// than m, so no final subtraction is needed: rows.cl has the argument.
#include "power/halves.cl"

#define IS_LONG (PARTS > 4)  // the numbers do not fit the data cache

// Two hints for NVIDIA's compiler, which change no result. Without the first, it undoes the prefetching below. Without
// the second, which only signals to a profiler, it turns a branch into selects that every pass pays for.
#if PTX && IS_LONG
#define LOADED_BY_NOW(x, y) FOR_EACH_LIMB(k) asm volatile("" : "+d"(x[k]), "+d"(y[k]))
#define KEEP_THE_BRANCH asm volatile("pmevent 0;")
#else
#define LOADED_BY_NOW(x, y)
#define KEEP_THE_BRANCH
#endif

// Adds `count` products of blocks. After each, xs moves by `step` and ys against it. In long numbers, the next two
// blocks are loaded while these are multiplied, if the registers have room for that.
INLINE void OWN(add_products)(ulong *sums, const double *xs, const double *ys, int count, int step) {
    double x[BLOCK], y[BLOCK];
#if IS_LONG && BLOCK <= 10
    if (count <= 0) return;
    OWN(load)(x, xs), OWN(load)(y, ys);
    LOADED_BY_NOW(x, y);
    ROLLED for (; count > 0; count--) {
        const int by = count > 1 ? step : 0;
        double next_x[BLOCK], next_y[BLOCK];
        OWN(load)(next_x, xs += by), OWN(load)(next_y, ys -= by);
        OWN(add_product)(sums, x, y);
        FOR_EACH_LIMB(k) x[k] = next_x[k], y[k] = next_y[k];
    }
#else
    ROLLED for (; count > 0; count--, xs += step, ys -= step) {
        OWN(load)(x, xs), OWN(load)(y, ys);
        OWN(add_product)(sums, x, y);
    }
#endif
}

// Finishes column t of the blocks of a square. The products of different blocks have been summed once. This doubles
// them, and adds what had been summed `before`. An even t also gets the square of block t / 2.
INLINE void OWN(end_square)(ulong *sums, const ulong *before, const double *u, int t) {
    if (t % 2) {
        UNROLL for (int k = 0; k < 2 * BLOCK; k++) sums[k] = 2 * sums[k] + before[k];
        return;
    }
    double x[BLOCK];
    OWN(load)(x, u + t / 2 * BLOCK);
    OWN(add_triangle)(sums, x);
    FOR_EACH_LIMB(i) {
        ulong halves[2];
        OWN(halves)(x[i], x[i], halves, halves + 1);
        UNROLL for (int k = 2 * i; k < 2 * i + 2; k++)
            sums[k] = 2 * sums[k] + before[k] + halves[k % 2] - (k % 2 ? HIGH_BIAS : LOW_BIAS) - 2 * BIASES(k, 2);
    }
}

// Sets u to Montgomery's product of u and v, which may be the same array. Squares and products share this code, as do
// the passes for u v and for q m, since two copies would not fit the instruction cache. In long numbers every other
// column goes backwards, and so starts with blocks that are still in the data cache.
CALLED void OWN(multiply)(double *u, const double *v, const double *m, ulong inverse) {
    double q[LIMBS] ALIGNED, made[BLOCK];
    ulong sums[2 * BLOCK] = {0};
    ROLLED for (int t = 0; t < 2 * PARTS; t++) {
        ROLLED for (int pass = 0; pass < 2; pass++) {
            const bool backwards = IS_LONG && t % 2, reducing = pass != backwards, squaring = u == v && !reducing;
            const int first = max(0, t - PARTS + 1), stop = squaring ? (t + 1) / 2 : min(t + !reducing, PARTS);
            if (first >= stop && (!squaring || t % 2)) continue;
            ulong before[2 * BLOCK];
            if (squaring) {  // if it is always the first pass, the upper sums are still zero
                KEEP_THE_BRANCH;
                UNROLL for (int k = 0; k < 2 * BLOCK; k++) before[k] = k < BLOCK || IS_LONG ? sums[k] : 0, sums[k] = 0;
            }
            const int part = backwards ? stop - 1 : first;
            OWN(add_products)(sums, (reducing ? q : u) + part * BLOCK, (reducing ? m : v) + (t - part) * BLOCK,
                              stop - first, backwards ? -BLOCK : BLOCK);
            if (squaring) OWN(end_square)(sums, before, u, t);
        }
        if (t < PARTS) {  // each limb of q clears a column; a bias lies above the bits that decide it
            double y[BLOCK];
            OWN(load)(y, m);
            FOR_EACH_LIMB(i) {
                OWN(add_row)(sums, i, made[i] = TO_LIMB(sums[i] * inverse), y, 0, true);
                sums[i + 1] += sums[i] >> LIMB;
            }
            OWN(store)(q + t * BLOCK, made);
        } else {  // no later column needs this block of u
            FOR_EACH_LIMB(k) made[k] = TO_LIMB(sums[k]), sums[k + 1] += sums[k] >> LIMB;
            OWN(store)(u + (t - PARTS) * BLOCK, made);
        }
        FOR_EACH_LIMB(k) sums[k] = sums[BLOCK + k], sums[BLOCK + k] = 0;
    }
}

INLINE void OWN(square)(double *u, const double *m, ulong inverse, int times) {
    ROLLED while (times--) OWN(multiply)(u, u, m, inverse);
}
