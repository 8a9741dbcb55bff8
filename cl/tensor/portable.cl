// The warp of warp.cl in plain OpenCL 1.2, so that the tensor engine's logic can be tested on any device.
// It is a whole work-group, whose ranks post their values in an exchange buffer in local memory. It is slow.

typedef struct { uint rank; local uint *exchange; } team_t;
#define JOIN_TEAM local uint exchange[6 * 32]; const team_t team = {get_local_id(0), exchange};

INLINE void team_sync(team_t team) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

INLINE uint team_combine(team_t team, uint x, bool largest) {
    team.exchange[team.rank] = x;
    team_sync(team);
    ROLLED for (int m = 0; m < 32; m++) x = largest ? max(x, team.exchange[m]) : x | team.exchange[m];
    team_sync(team);
    return x;
}

INLINE uint team_or(team_t team, uint x) { return team_combine(team, x, false); }
INLINE uint team_max(team_t team, uint x) { return team_combine(team, x, true); }
INLINE uint team_vote(team_t team, uint vote) { return team_or(team, (uint)(vote != 0) << team.rank); }

INLINE uint team_rotate(team_t team, uint x) {
    team.exchange[team.rank] = x;
    team_sync(team);
    x = team.exchange[(team.rank + 31) % 32];
    team_sync(team);
    return x;
}

#ifdef SIGNED_BYTES
#define BYTE(x) (char)(x)
#else
#define BYTE(x) (uchar)(x)
#endif

// Entry (row, column) of the product, from the exchange buffer, which has x.s0 to x.s3, y.s0 and y.s1 of each rank.
INLINE uint matrix_entry(local const uint *exchange, uint row, uint column) {
    uint sum = 0;
    ROLLED for (uint q = 0; q < 4; q++)
        ROLLED for (uint part = 0; part < 2; part++) {
            const uint x = exchange[6 * (row % 8 * 4 + q) + row / 8 + 2 * part];
            const uint y = exchange[6 * (column * 4 + q) + 4 + part];
            FOR_STEPS(k, 0, 32, 8) sum += BYTE(x >> k) * BYTE(y >> k);
        }
    return sum;
}

INLINE void matrix_multiply_add(team_t team, uint *sums, uint4 x, uint2 y) {
    vstore4(x, 0, team.exchange + 6 * team.rank);
    vstore2(y, 2, team.exchange + 6 * team.rank);
    team_sync(team);
    UNROLL for (int k = 0; k < 4; k++)
        sums[k] += matrix_entry(team.exchange, team.rank / 4 + k / 2 * 8, team.rank % 4 * 2 + k % 2);
    team_sync(team);
}
