// The warp of warp.cl in plain OpenCL 1.2, so that the tensor engine's logic can be tested on any device.
// It is a whole work-group, whose members post their values on a board in local memory. It is slow.

typedef struct { uint member; local uint *board; } crew;
#define JOIN_TEAM local uint board[6 * 32]; const crew team = {get_local_id(0), board};

INLINE void team_sync(crew team) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

INLINE uint team_combine(crew team, uint x, bool largest) {
    team.board[team.member] = x;
    team_sync(team);
    ROLLED for (int m = 0; m < 32; m++) x = largest ? max(x, team.board[m]) : x | team.board[m];
    team_sync(team);
    return x;
}

INLINE uint team_or(crew team, uint x) { return team_combine(team, x, false); }
INLINE uint team_max(crew team, uint x) { return team_combine(team, x, true); }
INLINE uint team_vote(crew team, uint vote) { return team_or(team, (uint)(vote != 0) << team.member); }

INLINE uint team_rotate(crew team, uint x) {
    team.board[team.member] = x;
    team_sync(team);
    x = team.board[(team.member + 31) % 32];
    team_sync(team);
    return x;
}

#ifdef SIGNED_BYTES
#define BYTE(x) (char)(x)
#else
#define BYTE(x) (uchar)(x)
#endif

// Entry (row, column) of the product, from the matrices on the board: x.s0 to x.s3 and y.s0, y.s1 of each member.
INLINE uint matrix_entry(local const uint *board, uint row, uint column) {
    uint sum = 0;
    ROLLED for (uint q = 0; q < 4; q++)
        ROLLED for (uint part = 0; part < 2; part++) {
            const uint x = board[6 * (row % 8 * 4 + q) + row / 8 + 2 * part];
            const uint y = board[6 * (column * 4 + q) + 4 + part];
            FOR_STEPS(k, 0, 32, 8) sum += BYTE(x >> k) * BYTE(y >> k);
        }
    return sum;
}

INLINE void matrix_multiply_add(crew team, uint *sums, uint4 x, uint2 y) {
    vstore4(x, 0, team.board + 6 * team.member);
    vstore2(y, 2, team.board + 6 * team.member);
    team_sync(team);
    UNROLL for (int k = 0; k < 4; k++)
        sums[k] += matrix_entry(team.board, team.member / 4 + k / 2 * 8, team.member % 4 * 2 + k % 2);
    team_sync(team);
}
