// The product of product.cl as the tasks of sums.cl, by the schoolbook method. A task sums one of PARTS runs
// of blocks for one pass of COLUMNS columns.
// Template: PARTS; PASSES, enough for the whole product.
#include "blocked/blocks.cl"

#define LONGEST (SQUARE ? A_LIMBS / 2 + DEPTH : MIN(A_LIMBS, B_LIMBS + COLUMNS))
#define RUN (CEIL_DIV(LONGEST, PARTS * DEPTH) * DEPTH)

// A team that waits for the whole device could not repair its product alone in good time.
#define SKIPPED_WORDS (SPREAD ? 0 : FIRST_COLUMN / 4 * 3)
#define TASKS(exact) (PARTS * PASSES_FROM(exact))
#define SUM_OF(pass, part, k) work[((part) * PASSES + (pass)) * TASK_WORDS + (k)]
#define OWNED 1
#define MORE_PARAMETERS
#define MORE_ARGUMENTS
#define PREPARE
#define BEFORE_TASKS
#include "team/sums.cl"

// Neighbouring tasks have neighbouring passes, and so about as much to do.
INLINE void OWN(task)(A_PLACE a, B_PLACE b, WORK_PLACE work, bool exact, int task) {
    const int passes = MAX(1, PASSES_FROM(exact)), pass = task % passes, part = task / passes;
    if (part >= PARTS) return;
    const int c = START(exact) / 3 * 4 + pass * COLUMNS, from = BLOCKS_FROM(c) + part * RUN, to = BLOCKS_TO(c);

    word words[TASK_WORDS] = {0};
    if (from < to || part == 0) {
        const wide carry = SUM_BLOCKS(words, 0, a, A_WORDS, b, B_WORDS, c, from, min(from + RUN, to), from + RUN >= to);
        words[PASS_WORDS] = NARROW(carry), words[PASS_WORDS + 1] = NARROW(carry >> 32);
    }
    OWN(leave)(work, pass, part, words);
}

#include "team/tasks.cl"
