// The lab's own kernels: the device's two limits, and three ways to transpose.

kernel void copy(global const uint4 *from, global uint4 *to) { to[get_global_id(0)] = from[get_global_id(0)]; }

// SUMS independent multiply-adds a step, on limbs that change so that none can be hoisted.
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

// Moves TILE numbers between rows and a transposed array, through local memory, so that neighbouring
// work-items touch neighbouring words on both sides. In the tile, numbers are WORDS + PAD apart.
kernel void staged(global uint *rows, global uint *transposed, uint pitch, uint inward) {
    local uint tile[TILE * (WORDS + PAD)];
    const uint first = get_group_id(0) * TILE, me = get_local_id(0), items = get_local_size(0);
#define IN_TILE_BY_ROW(k) tile[k / WORDS * (WORDS + PAD) + k % WORDS]
#define IN_TILE_BY_COLUMN(k) tile[k % TILE * (WORDS + PAD) + k / TILE]
#define IN_ROWS(k) rows[(size_t)first * WORDS + k]
#define IN_TRANSPOSED(k) transposed[AT(transposed, k / TILE, first + k % TILE, WORDS, pitch)]
#define EACH(k) _Pragma("unroll 4") for (uint k = me; k < TILE * WORDS; k += items)
    if (inward) EACH(k) IN_TILE_BY_ROW(k) = IN_ROWS(k);
    else EACH(k) IN_TILE_BY_COLUMN(k) = IN_TRANSPOSED(k);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (inward) EACH(k) IN_TRANSPOSED(k) = IN_TILE_BY_COLUMN(k);
    else EACH(k) IN_ROWS(k) = IN_TILE_BY_ROW(k);
}
