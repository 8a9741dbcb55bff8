// The matrices of multiply.cl reach past both ends of an operand, and have to find zeros there. A number
// in local memory has gaps around it for that (TENSOR_GAP in _engines.py), and is aligned to four words.
//
// padded_T(x, mine, w) is word mine + w. The parts stay apart so that a constant w ends up in the
// instruction, and not in arithmetic on addresses. padded_four_T reads four words from a multiple of four.

INLINE void clear_around_shared(crew team, shared x, int words, int below, int above) {
    const shared mine = x + team.member;
    UNROLL for (int w = 0; w < below; w += 32)
        if (team.member < below - w) mine[w - below] = 0;
    UNROLL for (int w = 0; w < above; w += 32)
        if (team.member < above - w) mine[words + w] = 0;
}
INLINE uint padded_shared(shared x, int mine, int w) { return (x + mine)[w]; }
INLINE uint4 padded_four_shared(shared x, int mine, int w) { return ((local const uint4 *)(x + mine))[w / 4]; }

INLINE void clear_around_integer(crew team, integer x, int words, int below, int above) {}
INLINE uint padded_integer(integer x, int mine, int w) { return (uint)(mine + w) < 3 ? get_integer(x, mine + w) : 0; }
INLINE uint4 padded_four_integer(integer x, int mine, int w) {
    return mine + w ? (uint4)(0, 0, 0, 0) : (uint4)(get_integer(x, 0), get_integer(x, 1), get_integer(x, 2), 0);
}
