// The matrices of multiply.cl reach past both ends of an operand, and have to find zeros there. A number
// in local memory has gaps around it for that (TENSOR_GAP in _engines.py), and starts at an even word.

INLINE void clear_around_shared(crew team, shared x, int words, int below, int above) {
    const int m = team.member;
    if (m < below) x[-1 - m] = 0;
    UNROLL for (int w = 0; w < above; w += 32)
        if (w + m < above) x[words + w + m] = 0;
}
INLINE uint padded_shared(shared x, int w) { return x[w]; }
INLINE uint2 padded_pair_shared(shared x, int w) { return *(local const uint2 *)(x + w); }

INLINE void clear_around_integer(crew team, integer x, int words, int below, int above) {}
INLINE uint padded_integer(integer x, int w) { return (uint)w < 3 ? get_integer(x, w) : 0; }
INLINE uint2 padded_pair_integer(integer x, int w) { return (uint2)(padded_integer(x, w), padded_integer(x, w + 1)); }
