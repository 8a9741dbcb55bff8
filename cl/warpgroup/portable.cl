// The team of team.cl in plain OpenCL 1.2, so that the engine's logic can be tested on any device. It is a whole
// work-group, whose ranks post their words of x in an exchange buffer four times as long. It is slow.

INLINE uint team_number(void) { return 0; }
INLINE void team_sync(team_t team) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
INLINE void planes_written(team_t team) { team_sync(team); }
INLINE void locate_planes(team_t *team) {}
INLINE bool never(team_t team) { return false; }
INLINE uint lend(uint sum) { return sum; }
INLINE void take_back(uint *sum, uint lent) { *sum = lent; }

INLINE void add_product_of_matrices(team_t team, uint *sums, int blocks, const uint *x, int first, int plane) {
    vstore4(vload4(0, x), team.rank, team.exchange);
    team_sync(team);
    ROLLED for (int s = 0; s < 8 * blocks; s++)
        ROLLED for (int w = 0; w < 8; w++) {
            const uint left = team.exchange[4 * (team.rank / 4 * 4 + w % 4) + w / 4 * 2 + s / 2 % 2];
            const uint right = team.planes[4 * (first + s / 4 * 8 + team.rank % 4 * 2 + s % 2 + w / 4 * plane) + w % 4];
            FOR_STEPS(k, 0, 32, 8) sums[s] += (left >> k & 0xff) * (right >> k & 0xff);
        }
    team_sync(team);
}

INLINE void add_products(team_t team, uint *sums, int blocks, int count, const uint *x, const int *first, int plane) {
    UNROLL for (int p = 0; p < count; p++) add_product_of_matrices(team, sums, blocks, x + 4 * p, first[p], plane);
}
