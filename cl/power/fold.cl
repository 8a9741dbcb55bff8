// Shortens 32 products modulo a number m that they share, on a warp's tensor cores. Each rank has one of them.
//
// The lowest KEPT limbs of a product stay. Byte j of the rest has the weight 2^(LIMB * KEPT + 8 j), and row j of a
// matrix holds the remainder of that weight by m. So the bytes times the matrix are a number with the same remainder
// as the rest. There are 32 STEPS rows, at most 1,024, and m and the limbs that stay are below 2^BITS.
// So a result is below 2^(BITS + 18). That fits the limbs, and the rows reach to the top of its square.
// A step is 32 rows, and a tile is eight columns.
//
// The columns of eight limbs are a slab: seven tiles, which give each of four ranks the 13 bytes of two limbs.
// A slab comes in pieces of RUN steps. The warps of a work-group read one piece from local memory while the next
// arrives there. _folding.py stores the matrix in that order.
#define KEPT (BITS / LIMB)
#define SLABS CEIL_DIV(LIMBS, 8)
#define PIECES CEIL_DIV(STEPS, RUN)  // in a slab
#define PIECE (RUN / 2 * 7 * 32)     // as uint4s

// Each work-item has room for PAIRS pairs of limbs in local memory, and pair k of its number is u[k * PITCH].
// Its neighbour's begins at u + 1. The 2 puts what eight ranks write at once in `fold` into different banks.
#define PAIRS MAX(4 * SLABS, 2 * STEPS)
#define PITCH (GROUP + 2)
#define LIMB_AT(u, k) ((local double *)(u))[(k) / 2 * 2 * PITCH + (k) % 2]

#define MODULUS team, ring, matrix
#define MODULUS_PARAMETERS team_t team, local uint4 *ring, global const uint4 *matrix

INLINE void OWN(fetch)(local uint4 *ring, global const uint4 *matrix, uint piece) {
    const uint item = get_local_id(0);
    ring += piece % 2 * PIECE + item, matrix += piece * PIECE + item;
    UNROLL for (int k = 0; k < PIECE; k += GROUP)
        if (k + GROUP <= PIECE || k + item < PIECE) COPY(ring + k, matrix + k);
}

// The part of a product that does not stay becomes the tensor cores' first matrix: high[s][h] is step s of ranks
// 16 h to 16 h + 15. On the way, u holds that part in whole words.
INLINE void OWN(spread)(uint4 high[][2], local double2 *u, const double *low, team_t team) {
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
            high[s][h] = read_cores(team, (local uint *)(u - team.rank + 2 * s * PITCH + 16 * h),
                                    8 * sizeof(double2), PITCH * sizeof(double2));
}

// The sums for 13 bytes, as one number. Each is below 2^26. Tile t has bytes 2 t and 2 t + 1.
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

// The halves of the product are in `low` and u, as integers in the bits of doubles. The result comes out in u.
// `low` has room for 8 SLABS limbs.
INLINE void OWN(fold)(local double2 *u, double *low, MODULUS_PARAMETERS) {
    if (SLABS * PIECES % 2) barrier(CLK_LOCAL_MEM_FENCE);  // the last piece of the fold before had the same place
    OWN(fetch)(ring, matrix, 0);
    uint4 high[STEPS][2];
    OWN(spread)(high, u, low, team);
    UNROLL for (int k = KEPT; k < 8 * SLABS; k++) low[k] = 0;

    uint carry = 0;
    ROLLED for (uint slab = 0; slab < SLABS; slab++, u += 4 * PITCH) {
        uint sums[2][7][4] = {0};
        UNROLL for (int p = 0; p < PIECES; p++) {
            const uint piece = slab * PIECES + p;
            AWAIT_COPIES;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (piece + 1 < SLABS * PIECES) OWN(fetch)(ring, matrix, piece + 1);
            local const uint4 *const mine = ring + piece % 2 * PIECE + team.rank;
            UNROLL for (int s = 0; s < MIN(RUN, STEPS - p * RUN); s++)
                UNROLL for (int t = 0; t < 7; t++) {
                    const uint4 tiles = mine[(s / 2 * 7 + t) * 32];
                    UNROLL for (int h = 0; h < 2; h++)
                        matrix_multiply_add(team, sums[h][t], high[p * RUN + s][h], s % 2 ? tiles.hi : tiles.lo);
                }
        }
        double2 kept[4];
        UNROLL for (int q = 0; q < 4; q++) kept[q] = ((double2 *)low)[4 * slab + q];
        // Rank 4 g + q has pair q of the slab's limbs, for ranks g, g + 8, g + 16 and g + 24.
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
