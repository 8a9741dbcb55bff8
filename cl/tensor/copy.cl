// parallel/copy.cl between a slot and an array in the layout `rows`, as many words at once as its alignment allows.
// Template: INWARD if the array is the source. The words have then arrived only after await_copies and a team_sync.

#if R_WORDS % 4 == 0
#define AT_A_TIME 4
#define PIECE uint4
#define COPY "cp.async.cg.shared.global [%0],[%1],16;"
#elif R_WORDS % 2 == 0
#define AT_A_TIME 2
#define PIECE uint2
#define COPY "cp.async.ca.shared.global [%0],[%1],8;"
#else
#define AT_A_TIME 1
#define PIECE uint
#define COPY "cp.async.ca.shared.global [%0],[%1],4;"
#endif
#define PIECES_OF(view) ((global PIECE *)(view.p + AT(rows, 0, view.n, R_WORDS, 0)) + team.rank)
#define FOR_EACH_PIECE(k)                                                                           \
    _Pragma("unroll 8") FOR_STEPS(k, 0, R_WORDS / AT_A_TIME, TEAM)                                  \
        if (k + TEAM <= R_WORDS / AT_A_TIME || k + team.rank < R_WORDS / AT_A_TIME)

INLINE void NAME(team_t team, R_PLACE r, A_PLACE a) {
#if INWARD
    local PIECE *to = (local PIECE *)r + team.rank;
#if PTX && !SM_75
    FOR_EACH_PIECE(k) asm volatile(COPY :: "r"((uint)(size_t)(to + k)), "l"(PIECES_OF(a) + k) : "memory");
#else
    FOR_EACH_PIECE(k) to[k] = PIECES_OF(a)[k];
#endif
#else
    FOR_EACH_PIECE(k) PIECES_OF(r)[k] = ((local const PIECE *)a + team.rank)[k];
    team_sync(team);
#endif
}
