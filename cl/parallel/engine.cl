// Common to the engines in which a team of TEAM work-items shares one number. Rank m has the words
// m, m + TEAM, ... of it. All ranks hold the same scalars and marks, so they take the same branches.
//
// The engine's own header supplies the type `team_t`, with its field `rank`, and these functions, which
// all ranks have to call together:
//   team_sync(team)         what any rank wrote before, every rank can read after
//   team_or(team, x)        all ranks' x combined, and a team_sync
//   team_max(team, x)       likewise
//   team_rotate(team, x)    the x of the rank before, the first getting that of the last
//   team_carry(team, generates, propagates, &carry)
//                           the carry into this rank's word, when a sum of TEAM words has `carry`
//                           coming in; `carry` becomes the one going out
// It also defines OVER_ROUNDS, how far a loop over rounds is unrolled, and MOST_OWNED, how many neighbouring words
// a rank takes in one round of a sum, to save calls of those functions.
// Every primitive ends with a team_sync, so the next one may read its result or overwrite its operands.

#if INLINED
#define PRIMITIVE INLINE
#else
#define PRIMITIVE CALLED
#endif
#define IS_RANK_0 (team.rank == 0)

// Every rank takes part in every round, so w runs past the end.
#define FOR_EACH_ROUND(w, words)                                                                    \
    OVER_ROUNDS for (int base = 0, w = team.rank; base != FIRST_PAST(0, words, TEAM); base += TEAM, w += TEAM)
#define FOR_EACH_WORD(w, words) FOR_EACH_ROUND(w, words) if (w < (words))

// Ranks differ in w. In global memory this reads a word that exists and then chooses, since a branch would make each
// read wait for the one before. In local memory, NVIDIA's predicated read takes half as many instructions.
#undef EXTENDED
#define EXTENDED(X, sign, w)                                                                        \
    (PTX && JOIN(is_local_, X##_PLACE) ? ((uint)(w) < X##_WORDS ? X(w) : (int)(w) < 0 ? ZERO : (sign))  \
                                       : extended(X(clamp((int)(w), 0, X##_WORDS - 1)), sign, w, X##_WORDS))

// A value fits `words` words if its bits from that sign bit up are all alike. So it overflows if the
// ranks, between them, have seen BOTH_KINDS there.
#define BOTH_KINDS 3
typedef struct { word ones, zeros; } high_bits;

INLINE void note_bits(high_bits *seen, word x, word high) { seen->ones |= x & high, seen->zeros |= ~x & high; }

INLINE void note_high_bits(high_bits *seen, word x, int w, int words) {
    note_bits(seen, x, w < words - 1 ? 0 : w < words ? 1u << 31 : ONES);
}

INLINE uint kinds(const high_bits *seen) { return min(seen->ones, 1u) + 2 * min(seen->zeros, 1u); }
