// The product of product.cl by number-theoretic transforms: the rows of rows.cl, and then a task of
// team/sums.cl for each block of the product. The operands and `work` lie in scratch, and take whole blocks.
//
// Template: ROWS and LEVELS, the shape; SUBTEAMS, the rows that a work-group takes at once.

#define SHAPE(s) const shape s = {tables, ROWS, LEVELS}
#define POINTS (1 << LEVELS)
#define BLOCKS(X) CEIL_DIV(X##_WORDS, BLOCK)

// A coefficient is below 2^80, so those below word n sum to less than 2^(32 n + 49).
#define SKIPPED_WORDS (MAX(0, SHIFT - 73) / (32 * BLOCK) * BLOCK)

// `work` has the tasks' sums, and then the rows. A GPU writes the same word of neighbouring sums at once.
#define PASS_WORDS BLOCK
#define PARTS 1
#define OWNED MIN(BLOCK, 4)
#if TEAM > 1
#define SUM_OF(pass, part, k) work[(k) * ROWS * POINTS + (pass)]
#else
#define SUM_OF(pass, part, k) work[(pass) * TASK_WORDS + (k)]
#endif
#define ROW(index) ((global block *)(work + ROWS * POINTS * TASK_WORDS) + (index) * POINTS)
#include "team/sums.cl"

// Work-group `group` of `groups` does its share of the rows, each with a subteam of its work-items.
INLINE void OWN(rows)(scratch a, scratch b, scratch work, global const uint *tables, tile tiles, int group,
                      int groups, int rank, int ranks) {
    SHAPE(s);
    const int subteam_size = ranks / SUBTEAMS, subteam = min(rank / subteam_size, SUBTEAMS - 1);
    ROLLED FOR_STEPS(first, group * SUBTEAMS, 3 * ROWS, groups * SUBTEAMS) {
#if TEAM > 1
        const tile x = tiles + 2 * subteam * POINTS, y = x + POINTS;
#else  // a row is transformed where it ends up, and the second operand after all rows
        const tile x = ROW(first), y = ROW(3 * ROWS + group);
#endif
        multiply_row(ROW(first + subteam), (global const block *)a, BLOCKS(A), (global const block *)b, BLOCKS(B), s,
                     rank < SUBTEAMS * subteam_size ? first + subteam : 3 * ROWS, x, y, rank - subteam * subteam_size,
                     subteam_size);
    }
}

// The same block of all pieces comes from the same residues. So tasks take the pieces in turn, CHUNK blocks at a
// time, and find those residues in the cache.
#define CHUNK MIN(32, POINTS)
#define FIRST_PIECE(exact) MIN(START(exact) / (BLOCK * POINTS), ROWS - 1)
#define TASKS(exact) ((ROWS - FIRST_PIECE(exact)) * POINTS)
#define MORE_PARAMETERS , global const uint *tables, tile tiles
#define MORE_ARGUMENTS , tables, tiles
INLINE void OWN(task)(scratch a, scratch b, scratch work MORE_PARAMETERS, bool exact, uint task) {
    SHAPE(s);
    const uint turn = task / CHUNK, chunk = exact ? turn / ROWS : turn / (ROWS - FIRST_PIECE(false));
    const int piece = FIRST_PIECE(exact) + turn - chunk * (ROWS - FIRST_PIECE(exact));
    const int at = piece * POINTS + chunk * CHUNK + task % CHUNK, pass = at - START(exact) / BLOCK;
    if (task >= TASKS(exact) || pass < 0 || pass >= PASSES_FROM(exact)) return;
    word words[TASK_WORDS];
    product_block(words, ROW(0), s, at);
    words[TASK_WORDS - 1] = 0;
    OWN(leave)(work, pass, 0, words);
}

#define CLEAR_PADDING(X, x) for (int w = X##_WORDS + team.rank; w < BLOCKS(X) * BLOCK; w += TEAM) x[w] = 0;
#define PREPARE CLEAR_PADDING(A, a) if (!SQUARE) CLEAR_PADDING(B, b)
#define BEFORE_TASKS team_sync(team), OWN(rows)(a, b, work, tables, tiles, 0, 1, team.rank, TEAM), team_sync(team);
#include "team/tasks.cl"
