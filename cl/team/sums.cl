// A product as independent tasks. Each leaves a sum in `work`, and the team then adds those up. The product is
// cut into passes of PASS_WORDS words, and a pass has PARTS tasks.
//
// Template: WORK_PLACE, `scratch` or `slot`. The method defines SKIPPED_WORDS, the low words that the guard of
// product.cl lets it leave out; SUM_OF(pass, part, k), the place of word k of a task's sum; and OWNED, for the rounder.
#define UNSIGNED(X, w) EXTENDED(X, ZERO, (w) + OWNED * (int)team.rank)
#define MOST_LIFT 24
#include "parallel/rounder.cl"

// A task's sum has two words of carry, and is shifted UP to line up with the words of R.
#define UP (-SHIFT & 31)
#define TASK_WORDS (PASS_WORDS + 3)

// Tasks that are `exact` skip nothing.
#define START(exact) ((exact) ? 0 : SKIPPED_WORDS)
#define PASSES_FROM(exact) CEIL_DIV(MAX(0, A_WORDS + B_WORDS - START(exact)), PASS_WORDS)

INLINE void OWN(leave)(WORK_PLACE work, int pass, int part, const word *words) {
    UNROLL for (int k = 0; k < TASK_WORDS; k++)
        SUM_OF(pass, part, k) = UP ? funnel(k ? words[k - 1] : ZERO, words[k], 32 - UP) : words[k];
}

INLINE uint OWN(add_up)(team_t team, R_PLACE r, A_PLACE a, B_PLACE b, WORK_PLACE work, bool exact) {
    const int first = START(exact) - (SHIFT + UP) / 32, passes = PASSES_FROM(exact);
    OWN(rounder) state = FRESH_ROUNDER;
    FOR_EACH_ROUND(run, CEIL_DIV(COLUMNS_END - first, OWNED)) {
        const int pass = (uint)run / (PASS_WORDS / OWNED), from = (uint)run % (PASS_WORDS / OWNED) * OWNED;
        wide sums[OWNED] = {0};
        UNROLL for (int i = 0, k = from; i < OWNED; i++, k++) {
            if (pass < passes)
                UNROLL for (int part = 0; part < PARTS; part++) sums[i] += SUM_OF(pass, part, k);
            if (pass > 0 && pass <= passes && PASS_WORDS + k < TASK_WORDS)
                UNROLL for (int part = 0; part < PARTS; part++) sums[i] += SUM_OF(pass - 1, part, PASS_WORDS + k);
        }
        OWN(round)(team, &state, r, a, b, sums, first + OWNED * base, first, exact);
    }
    return OWN(finish)(team, &state, r, exact);
}
