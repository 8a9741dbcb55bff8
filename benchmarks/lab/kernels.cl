// Measures the device's two limits: its copy bandwidth, and its peak rate of multiply-adds.

kernel void copy(global const uint4 *from, global uint4 *to) { to[get_global_id(0)] = from[get_global_id(0)]; }

// SUMS independent multiply-adds a step, on 24-bit limbs that change so that none can be hoisted.
kernel void multiply_add(global ulong *out, uint steps) {
    wide sums[SUMS];
    word x = (uint)get_global_id(0) * LANES + lane_numbers(), y[SUMS];
    UNROLL for (int k = 0; k < SUMS; k++) sums[k] = 0, y[k] = (x ^ steps) + k;
    ROLLED for (uint step = 0; step < steps; step += 8)
        UNROLL for (int repeat = 0; repeat < 8; repeat++) {
            x = (x + 0x9e3779) & 0xffffff;
            UNROLL for (int k = 0; k < SUMS; k++) add_product(&sums[k], x, y[k]);
        }
    UNROLL for (int k = 1; k < SUMS; k++) sums[0] ^= sums[k];
    STORE_LANES(sums[0], out + get_global_id(0) * LANES);
}
