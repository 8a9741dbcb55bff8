// Reduces 32 products by a modulus m that they share, on a warp's tensor cores. Each rank of the warp has one product,
// in limbs of LIMB = 52 bits. one_modulus.cl lists the macros that the host defines.
//
// The method is folding. The lowest KEPT limbs of a product stay. Byte j of the rest has the weight
// 2^(LIMB * KEPT + 8 j), and row j of a constant matrix holds the bytes of that weight modulo m. So the vector of high
// bytes times the matrix is a short number that is congruent to the high part, and is added to the low one.
//
// The matrix has 32 STEPS rows, at most 1,024, and m and the limbs that stay are below 2^BITS. So a result is below
// 2^(BITS + 18). That fits the limbs, and the rows reach to the top of its square.
//
// The matrix is cut up as follows, and bigfix/_integers/_folding.py stores it in that order:
//   step           32 rows, the k of one m16n8k32 `mma.sync`
//   fragment       8 columns of a step, the n of that instruction
//   panel          7 fragments across: the columns for eight limbs of the result, 13 bytes for each of four ranks
//   operand tile   TILE_STEPS steps of a panel. The warps of a work-group read one tile from local memory while the
//                  next is copied into the other half of `buffers`.
#define KEPT (BITS / LIMB)
#define PANELS CEIL_DIV(LIMBS, 8)
#define PANEL_TILES CEIL_DIV(STEPS, TILE_STEPS)
#define TILE_VECTORS (TILE_STEPS / 2 * 7 * 32)  // the uint4s in an operand tile

// Each work-item has PAIRS pairs of limbs in local memory, and pair k of its number is u[k * PITCH]. Its neighbour's
// number begins at u + 1. The padding of 2 puts what eight ranks write at once in `fold` into different banks.
#define PAIRS MAX(4 * PANELS, 2 * STEPS)
#define PITCH (GROUP + 2)
#define LIMB_AT(u, k) ((local double *)(u))[(k) / 2 * 2 * PITCH + (k) % 2]

// The arguments that are passed down to `fold`.
#define FOLDING team, buffers, matrix
#define FOLDING_PARAMETERS team_t team, local uint4 *buffers, global const uint4 *matrix

// Starts this work-item's share of copying an operand tile into its buffer.
INLINE void OWN(fetch)(local uint4 *buffers, global const uint4 *matrix, uint tile) {
    const uint item = get_local_id(0);
    buffers += tile % 2 * TILE_VECTORS + item, matrix += tile * TILE_VECTORS + item;
    UNROLL for (int k = 0; k < TILE_VECTORS; k += GROUP)
        if (k + GROUP <= TILE_VECTORS || k + item < TILE_VECTORS) COPY(buffers + k, matrix + k);
}

// Loads the high parts of the warp's products as the left operands of `mma.sync`: high[s][h] is step s of ranks 16 h to
// 16 h + 15. On the way, each part is repacked from limbs into 32-bit words in u.
INLINE void OWN(load_high_part)(uint4 high[][2], local double2 *u, const double *low, team_t team) {
    ulong limbs[2 * LIMBS + 8] = {0};
    UNROLL for (int k = KEPT; k < LIMBS; k++) limbs[k] = as_ulong(low[k]);
    UNROLL for (int k = 0; k < LIMBS / 2; k++) vstore2(as_ulong2(u[k * PITCH]), k, limbs + LIMBS);
#define LIMB_WITH(w) (limbs + KEPT + 32 * (w) / LIMB)
#define WORD(w) (uint)(LIMB_WITH(w)[0] >> 32 * (w) % LIMB | LIMB_WITH(w)[1] << LIMB - 32 * (w) % LIMB)
    UNROLL for (int k = 0; k < 2 * STEPS; k++)
        u[k * PITCH] = as_double2((uint4)(WORD(4 * k), WORD(4 * k + 1), WORD(4 * k + 2), WORD(4 * k + 3)));
    team_sync(team);
    UNROLL for (int s = 0; s < STEPS; s++)
        UNROLL for (int h = 0; h < 2; h++)
            high[s][h] = load_fragments(team, (local uint *)(u - team.rank + 2 * s * PITCH + 16 * h),
                                    8 * sizeof(double2), PITCH * sizeof(double2));
}

// Carries the column sums for 13 bytes into one number. Each sum is below 2^26. Fragment t has bytes 2 t and 2 t + 1.
INLINE uint4 OWN(carried)(uint sums[7][4], int row) {
#define SUM(byte) sums[(byte) / 2][2 * row + (byte) % 2]
    uint words[3], carry = 0;
    UNROLL for (int w = 0; w < 3; w++) {
        ulong sum = SUM(4 * w) + carry;
        UNROLL for (int k = 1; k < 4; k++) sum += (ulong)SUM(4 * w + k) << 8 * k;
        words[w] = sum, carry = sum >> 32;
    }
    return (uint4)(words[0], words[1], words[2], SUM(12) + carry);
}

// Folds a product whose low half is in `low` and whose high half is in u, both as integers in the bits of doubles. The
// result comes out in u, as limbs. `low` must have room for 8 PANELS limbs.
INLINE void OWN(fold)(local double2 *u, double *low, FOLDING_PARAMETERS) {
    if (PANELS * PANEL_TILES % 2) barrier(CLK_LOCAL_MEM_FENCE);  // the previous fold's last tile is in buffer 0 too
    OWN(fetch)(buffers, matrix, 0);
    uint4 high[STEPS][2];
    OWN(load_high_part)(high, u, low, team);
    UNROLL for (int k = KEPT; k < 8 * PANELS; k++) low[k] = 0;

    uint carry = 0;
    ROLLED for (uint panel = 0; panel < PANELS; panel++, u += 4 * PITCH) {
        uint sums[2][7][4] = {0};
        UNROLL for (int p = 0; p < PANEL_TILES; p++) {
            const uint tile = panel * PANEL_TILES + p;
            AWAIT_COPIES;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (tile + 1 < PANELS * PANEL_TILES) OWN(fetch)(buffers, matrix, tile + 1);
            local const uint4 *const mine = buffers + tile % 2 * TILE_VECTORS + team.rank;
            UNROLL for (int s = 0; s < MIN(TILE_STEPS, STEPS - p * TILE_STEPS); s++)
                UNROLL for (int t = 0; t < 7; t++) {
                    const uint4 fragments = mine[(s / 2 * 7 + t) * 32];
                    UNROLL for (int h = 0; h < 2; h++)
                        matrix_multiply_add(team, sums[h][t], high[p * TILE_STEPS + s][h],
                                            s % 2 ? fragments.hi : fragments.lo);
                }
        }
        double2 kept[4];
        UNROLL for (int q = 0; q < 4; q++) kept[q] = ((double2 *)low)[4 * panel + q];
        // Rank 4 g + q has pair q of the panel's limbs, for ranks g, g + 8, g + 16 and g + 24.
        local double2 *const theirs = u - team.rank + team.rank % 4 * PITCH + team.rank / 4;
        UNROLL for (int n = 0; n < 4; n++) theirs[8 * n] = as_double2(OWN(carried)(sums[n / 2], n % 2));
        team_sync(team);
        UNROLL for (int q = 0; q < 4; q++) {
            const ulong2 both = as_ulong2(u[q * PITCH]);
            const ulong bottom = both.x, top = both.y;
            const ulong first = (bottom & LIMB_MASK) + as_ulong(kept[q].x) + carry;
            const ulong middle = (bottom >> LIMB | top << 64 - LIMB) & LIMB_MASK;
            const ulong second = middle + as_ulong(kept[q].y) + (first >> LIMB);
            u[q * PITCH] = (double2)(TO_LIMB(first), TO_LIMB(second));
            carry = (second >> LIMB) + (top >> 2 * LIMB - 64);
        }
    }
}
