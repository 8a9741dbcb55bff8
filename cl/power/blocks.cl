// Montgomery's product in 32-bit limbs, for numbers that are too long for a GPU's registers. montgomery.cl has the
// interface. Each work-item has one number.
//
// The numbers stay in private memory, as PARTS blocks of BLOCK limbs, and BLOCK is a multiple of four. The product is
// scanned by columns of blocks, with the sums of one such column in registers. A `column` is the accumulator of
// resident/column.cl, which sums products of words with their carries.

#define PARTS (LIMBS / BLOCK)
#define FOR_EACH_LIMB(k) UNROLL for (int k = 0; k < BLOCK; k++)
#define FOR_EACH_SUM(k) UNROLL for (int k = 0; k < 2 * BLOCK; k++)
#define IN_REGISTERS(name, from)                                                                    \
    uint name[BLOCK];                                                                               \
    UNROLL for (int k = 0; k < BLOCK / 4; k++) vstore4(((const uint4 *)(from))[k], k, name);

INLINE void OWN(store)(uint *to, const uint *from) {
    UNROLL for (int k = 0; k < BLOCK / 4; k++) ((uint4 *)to)[k] = vload4(k, from);
}

// Finishes column t of the blocks of a square. The products of different blocks have been summed once, and are doubled
// here. An even t also gets the square of block t / 2.
INLINE void OWN(end_square)(column *sums, const uint *u, int t) {
    if (t % 2) {
        FOR_EACH_SUM(k) column_join(sums + k, sums[k]);
        return;
    }
    IN_REGISTERS(x, u + t / 2 * BLOCK)
    FOR_EACH_SUM(k) {
        FOR_EACH_LIMB(i) if (2 * i < k && k - i < BLOCK) column_add(sums + k, x[i], x[k - i]);
        column_join(sums + k, sums[k]);
        if (k % 2 == 0) column_add(sums + k, x[k / 2], x[k / 2]);
    }
}

// Adds all but the low word of sum k to the next sum.
INLINE void OWN(carry)(column *sums, int k) {
    column carry;
    column_start(&carry, column_carry(sums[k]));
    column_join(sums + k + 1, carry);
}

// Sets u to Montgomery's product of u and v, which may be the same array. Squares and products share this code, as do
// the passes for u v and for q m, so that it fits the instruction cache.
CALLED void OWN(multiply)(uint *u, const uint *v, const uint *m, ulong inverse) {
    uint q[LIMBS] ALIGNED, made[BLOCK];
    column upper[BLOCK] = {0};  // what the last column of blocks has left for the next
    ROLLED for (int t = 0; t < 2 * PARTS; t++) {
        column sums[2 * BLOCK] = {0};
        ROLLED for (int reducing = 0; reducing < 2 && t < 2 * PARTS - 1; reducing++) {
            const bool squaring = u == v && !reducing;
            const int stop = squaring ? (t + 1) / 2 : min(t + !reducing, PARTS);
            ROLLED for (int part = max(0, t - PARTS + 1); part < stop; part++) {
                IN_REGISTERS(x, (reducing ? q : u) + part * BLOCK)
                IN_REGISTERS(y, (reducing ? m : v) + (t - part) * BLOCK)
                FOR_EACH_SUM(k) FOR_EACH_LIMB(i) if (i <= k && k - i < BLOCK) column_add(sums + k, x[i], y[k - i]);
            }
            if (squaring) OWN(end_square)(sums, u, t);
        }
        FOR_EACH_LIMB(k) column_join(sums + k, upper[k]);
        if (t < PARTS) {  // each word of q clears a column
            IN_REGISTERS(y, m)
            FOR_EACH_SUM(k) {
                FOR_EACH_LIMB(i) if (i < k && k - i < BLOCK) column_add(sums + k, made[i], y[k - i]);
                if (k >= BLOCK) continue;
                column_add(sums + k, made[k] = column_word(sums[k]) * (uint)inverse, y[0]);
                OWN(carry)(sums, k);
            }
            OWN(store)(q + t * BLOCK, made);
        } else {  // no later column needs this block of u
            FOR_EACH_LIMB(k) made[k] = column_word(sums[k]), OWN(carry)(sums, k);
            OWN(store)(u + (t - PARTS) * BLOCK, made);
        }
        FOR_EACH_LIMB(k) upper[k] = sums[BLOCK + k];
    }

    // The product is less than 2^(32 LIMBS) + m. If it does not fit the words, m is taken off.
    long difference = 0;
    ROLLED for (int part = 0; part < PARTS && column_word(upper[0]); part++) {
        IN_REGISTERS(x, u + part * BLOCK)
        IN_REGISTERS(y, m + part * BLOCK)
        FOR_EACH_LIMB(k) made[k] = difference = (difference >> 32) + x[k] - y[k];
        OWN(store)(u + part * BLOCK, made);
    }
}

INLINE void OWN(square)(uint *u, const uint *m, ulong inverse, int times) {
    ROLLED while (times--) OWN(multiply)(u, u, m, inverse);
}
