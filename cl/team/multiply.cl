// The product of product.cl as independent tasks. A task sums one of PARTS runs of blocks for one pass
// of COLUMNS columns, and leaves that sum in `work`. The team then adds the tasks' sums up.
// Template: PARTS; PASSES, enough for the whole product; SPREAD if other work-groups do the tasks;
// WORK_PLACE, `scratch` or `room`.
#define UNSIGNED(X, w) EXTENDED(X, ZERO, (w) + (int)team.member)
#include "blocked/blocks.cl"
#include "parallel/rounder.cl"

#define LONGEST (SQUARE ? A_LIMBS / 2 + DEPTH : MIN(A_LIMBS, B_LIMBS + COLUMNS))
#define RUN (CEIL_DIV(LONGEST, PARTS * DEPTH) * DEPTH)

// A task's sum has two words of carry, and is shifted UP to line up with the words of R.
#define UP (-SHIFT & 31)
#define TASK_WORDS (PASS_WORDS + 3)
#define SUM_OF(pass, part) (work + 1 + ((part) * PASSES + (pass)) * TASK_WORDS)

// work[0] says whether the tasks are to be exact, that is, to skip no columns.
#define START(exact) ((exact) ? 0 : FIRST_COLUMN)
#define PASSES_FROM(start) CEIL_DIV(MAX(0, A_LIMBS + B_LIMBS - (start)), COLUMNS)

// Neighbouring tasks have neighbouring passes, and so about as much to do.
INLINE void OWN(task)(A_PLACE a, B_PLACE b, WORK_PLACE work, bool exact, int task) {
    const int passes = MAX(1, PASSES_FROM(START(exact))), pass = task % passes, part = task / passes;
    if (part >= PARTS) return;
    const int c = START(exact) + pass * COLUMNS, from = BLOCKS_FROM(c) + part * RUN, to = BLOCKS_TO(c);

    word words[TASK_WORDS] = {0};
    if (from < to || part == 0) {
        const wide carry = SUM_BLOCKS(words, 0, a, A_WORDS, b, B_WORDS, c, from, min(from + RUN, to), from + RUN >= to);
        words[PASS_WORDS] = NARROW(carry), words[PASS_WORDS + 1] = NARROW(carry >> 32);
    }
    UNROLL for (int k = 0; k < TASK_WORDS; k++)
        SUM_OF(pass, part)[k] = UP ? funnel(k ? words[k - 1] : ZERO, words[k], 32 - UP) : words[k];
}

INLINE uint OWN(add_up)(crew team, R_PLACE r, A_PLACE a, B_PLACE b, WORK_PLACE work, bool exact) {
    const int first = START(exact) / 4 * 3 - (SHIFT + UP) / 32, passes = PASSES_FROM(START(exact));
    OWN(rounder) state = FRESH_ROUNDER;
    FOR_EACH_ROUND(w, COLUMNS_END - first) {
        const int pass = w / PASS_WORDS, k = w % PASS_WORDS;
        wide sum = 0;
        if (pass < passes)
            UNROLL for (int part = 0; part < PARTS; part++) sum += SUM_OF(pass, part)[k];
        if (pass > 0 && pass <= passes && PASS_WORDS + k < TASK_WORDS)
            UNROLL for (int part = 0; part < PARTS; part++) sum += SUM_OF(pass - 1, part)[PASS_WORDS + k];
        OWN(take)(team, &state, r, a, b, first + base, sum, first, exact);
    }
    return OWN(finish)(team, &state, r, exact);
}

#if SPREAD
// Returns true if it waits for the tasks. It is then called again, `resumed`, in a later launch.
PRIMITIVE bool NAME(crew team, R_PLACE r, A_PLACE a, B_PLACE b, WORK_PLACE work, bool resumed, word *overflow) {
    const uint seen = resumed ? OWN(add_up)(team, r, a, b, work, work[0]) : UNDECIDED;
    if (LEADER) work[0] = resumed || FIRST_COLUMN == 0;
    *overflow = OVERFLOWED(seen);
    return seen & UNDECIDED;
}
#else
// Returns a mask of overflow.
PRIMITIVE word NAME(crew team, R_PLACE r, A_PLACE a, B_PLACE b, WORK_PLACE work) {
    ROLLED for (bool exact = FIRST_COLUMN == 0;; exact = true) {
        ROLLED for (int task = team.member; task < PARTS * PASSES_FROM(START(exact)); task += TEAM)
            OWN(task)(a, b, work, exact, task);
        team_sync(team);
        const uint seen = OWN(add_up)(team, r, a, b, work, exact);
        if (!(seen & UNDECIDED)) return OVERFLOWED(seen);
    }
}
#endif
