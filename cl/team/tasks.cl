// Runs the tasks of sums.cl, and runs them again with no column skipped if the guard does not decide the rounding.
//
// Template: SPREAD if other kernels do the work first. The team then calls OWN(prepare) before it pauses for
// them, and NAME afterwards.
// The method defines OWN(task), their number TASKS(exact), the statements PREPARE and BEFORE_TASKS, and the
// MORE_PARAMETERS and MORE_ARGUMENTS that those need.

INLINE void OWN(prepare)(A_PLACE a, B_PLACE b, WORK_PLACE work MORE_PARAMETERS, team_t team) { PREPARE }

INLINE void OWN(first_task)(A_PLACE a, B_PLACE b, WORK_PLACE work MORE_PARAMETERS, uint task) {
    OWN(task)(a, b, work MORE_ARGUMENTS, SKIPPED_WORDS == 0, task);
}

// Returns a mask of overflow.
PRIMITIVE word NAME(team_t team, R_PLACE r, A_PLACE a, B_PLACE b, WORK_PLACE work MORE_PARAMETERS) {
    if (!SPREAD) { PREPARE BEFORE_TASKS }
    ROLLED for (bool again = false;; again = true) {
        const bool exact = again || SKIPPED_WORDS == 0;
        if (!SPREAD || (again && SKIPPED_WORDS > 0)) {
            ROLLED for (int task = team.rank; task < TASKS(exact); task += TEAM)
                OWN(task)(a, b, work MORE_ARGUMENTS, exact, task);
            team_sync(team);
        }
        const uint seen = OWN(add_up)(team, r, a, b, work, exact);
        if (exact || !(seen & UNDECIDED)) return OVERFLOWED(seen);
    }
}
