// The matrices of multiply.cl reach past both ends of an operand, and have to find zeros there. A number
// in local memory has gaps around it for that (`gap` in _tensor_engines.py), and is aligned to four words.
//
// padded_T(x, mine, w) is word mine + w. The parts stay apart so that a constant w ends up in the
// instruction, and not in arithmetic on addresses. padded_four_T reads four words from a multiple of four.

INLINE void clear_around_slot(team_t team, slot x, int words, int below, int above) {
    const slot mine = x + team.rank;
    UNROLL for (int w = 0; w < below; w += TEAM)
        if (team.rank < below - w) mine[w - below] = 0;
    UNROLL for (int w = 0; w < above; w += TEAM)
        if (team.rank < above - w) mine[words + w] = 0;
}
INLINE uint padded_slot(slot x, int mine, int w) { return (x + mine)[w]; }
INLINE uint4 padded_four_slot(slot x, int mine, int w) { return ((local const uint4 *)(x + mine))[w / 4]; }

// What reaches past the end of the number falls in the gap.
INLINE void put_four_slot(slot x, int w, uint4 four) { *(local uint4 *)(x + w) = four; }

// For a square with a CUT (see parallel/rounder.cl), the `count` words of x below it are zeros during the statement.
// A rank keeps one each meanwhile, and others may read them again after the next team_sync.
#define WITHOUT_LOW_WORDS(x, count, statement)                                                      \
    {                                                                                               \
        const slot hidden = CUT ? JOIN(address_, A_PLACE)(x) + (CUT - count) + team.rank : 0;       \
        word kept = 0;                                                                              \
        if (CUT && team.rank < count) kept = *hidden, *hidden = 0;                                  \
        if (CUT) team_sync(team);                                                                   \
        statement;                                                                                  \
        if (CUT) team_sync(team);                                                                   \
        if (CUT && team.rank < count) *hidden = kept;                                               \
    }
INLINE slot address_slot(slot x) { return x; }

// The places of three words that are not in memory.
#define PADDED_WITHOUT_MEMORY(T)                                                                             \
    INLINE void clear_around_##T(team_t team, T x, int words, int below, int above) {}                       \
    INLINE slot address_##T(T x) { return 0; }                                                               \
    INLINE uint padded_##T(T x, int mine, int w) { return (uint)(mine + w) < 3 ? get_##T(x, mine + w) : 0; } \
    INLINE uint4 padded_four_##T(T x, int mine, int w) {                                                     \
        return mine + w ? (uint4)(0, 0, 0, 0) : (uint4)(get_##T(x, 0), get_##T(x, 1), get_##T(x, 2), 0);     \
    }
PADDED_WITHOUT_MEMORY(integer)
PADDED_WITHOUT_MEMORY(scalar)

// Byte k of the result is the byte of high:low that digit k of `selector` names.
INLINE uint permute(uint low, uint high, uint selector) {
#if PTX
    asm("prmt.b32 %0,%0,%1,%2;" : "+r"(low) : "r"(high), "r"(selector));
    return low;
#else
    uint result = 0;
    UNROLL for (int k = 0; k < 4; k++) result |= (upsample(high, low) >> 8 * (selector >> 4 * k & 7) & 0xff) << 8 * k;
    return result;
#endif
}

// The sum of a word column, from those of its four byte columns. Its halves are found apart, since a product with a
// 64-bit result holds up the tensor cores.
INLINE wide word_column(uint s0, uint s1, uint s2, uint s3) {
    const uint high = (s3 + ((s2 + ((s1 + (s0 >> 8)) >> 8)) >> 8)) >> 8;
    return upsample(high, s0 + (s1 << 8) + (s2 << 16) + (s3 << 24));
}
