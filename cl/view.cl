// A place (see places.cl) for the numbers that one work-item has in an array.
// Template: LAYOUT, WORDS, SPAN; ADJACENT if the layout keeps a word of neighbouring numbers side by
// side; IN_THREES if it is read three words at a time; SCATTERED if broadcasting gives each lane an
// index of its own. Otherwise `n` is the index of the first lane, and the array is padded so that all
// lanes exist.

#if SCATTERED
typedef struct { global uint *p; word n; uint pitch; } NAME;
#define INDICES(x) ((x).n)
#else
typedef struct { global uint *p; uint n; uint pitch; } NAME;
#define INDICES(x) ((x).n + lane_numbers())
#endif
#define WHOLE (LANES == 1 || (ADJACENT && !SCATTERED))
#define WORD_OF(x, n, w) ((x).p + AT(LAYOUT, w, n, WORDS, (x).pitch))

// Each word of a number is a stream of its own, and a CPU follows only a few. OpenCL's prefetch() does
// nothing on PoCL, so the host defines PREFETCH there.
#if PREFETCH && LANES > 1
#define FETCH_AHEAD(p) __builtin_prefetch((const void *)((size_t)(p) + 192))
#else
#define FETCH_AHEAD(p)
#endif

INLINE word JOIN(get_, NAME)(NAME x, int w) {
#if WHOLE
    FETCH_AHEAD(WORD_OF(x, x.n, w));
    return LOAD_LANES(WORD_OF(x, x.n, w));
#else
    uint n[LANES], words[LANES];
    STORE_LANES(INDICES(x), n);
    for (int lane = 0; lane < LANES; lane++) words[lane] = *WORD_OF(x, n[lane], w);
    return LOAD_LANES(words);
#endif
}

#if IN_THREES
INLINE void JOIN(get_three_, NAME)(NAME x, int w, word *three) {
    uint n[LANES], words[3][LANES];
    STORE_LANES(INDICES(x), n);
    UNROLL for (int lane = 0; lane < LANES; lane++) {
        const uint3 read = vload3(0, WORD_OF(x, n[lane], w));
        words[0][lane] = read.s0, words[1][lane] = read.s1, words[2][lane] = read.s2;
    }
    UNROLL for (int k = 0; k < 3; k++) three[k] = LOAD_LANES(words[k]);
}
#else
ONE_BY_ONE(NAME)
#endif

INLINE word JOIN(get_mark_, NAME)(NAME x) {
#if WHOLE
    return TO_WORD(LOAD_LANES(MARKS(x.p, SPAN, x.pitch) + x.n));
#else
    uint n[LANES], marks[LANES];
    STORE_LANES(INDICES(x), n);
    for (int lane = 0; lane < LANES; lane++) marks[lane] = MARKS(x.p, SPAN, x.pitch)[n[lane]];
    return LOAD_LANES(marks);
#endif
}

#if TEAM > 1
// As in tensor/operands.cl. An array has no gaps to clear, so each read is checked.
INLINE void JOIN(clear_around_, NAME)(crew team, NAME x, int words, int below, int above) {}
INLINE uint4 JOIN(padded_four_, NAME)(NAME x, int mine, int w) {
    w += mine;
    if (IS_ROWS(LAYOUT) && SPAN % 4 == 0) return (uint)w < WORDS ? *(global const uint4 *)WORD_OF(x, x.n, w) : (uint4)0;
    uint words[4];
    UNROLL for (int k = 0; k < 4; k++) words[k] = (uint)(w + k) < WORDS ? *WORD_OF(x, x.n, w + k) : 0;
    return vload4(0, words);
}
#endif

#if !SCATTERED
INLINE void JOIN(put_, NAME)(NAME x, int w, word value) {
#if WHOLE
    FETCH_AHEAD(WORD_OF(x, x.n, w));
    STORE_LANES(value, WORD_OF(x, x.n, w));
#else
    uint words[LANES];
    STORE_LANES(value, words);
    for (int lane = 0; lane < LANES; lane++) *WORD_OF(x, x.n + lane, w) = words[lane];
#endif
}

#if LANES == 1
// Those of the four words from w that exist, where w is a multiple of four.
INLINE void JOIN(put_four_, NAME)(NAME x, int w, uint4 four) {
    global uint *const at = WORD_OF(x, x.n, w);
    if (IS_ROWS(LAYOUT) && SPAN % 4 == 0) {
        *(global uint4 *)at = four;
    } else if (IS_ROWS(LAYOUT) && SPAN % 2 == 0) {
        *(global uint2 *)at = four.lo;
        if (w + 2 < WORDS) *(global uint2 *)(at + 2) = four.hi;
    } else {
        const uint words[4] = {four.s0, four.s1, four.s2, four.s3};
        UNROLL for (int k = 0; k < 4; k++)
            if (w + k < WORDS) *WORD_OF(x, x.n, w + k) = words[k];
    }
}
#endif

INLINE void JOIN(put_mark_, NAME)(NAME x, word mark) {
    STORE_LANES(TO_BYTE(mark), MARKS(x.p, SPAN, x.pitch) + x.n);
}
#endif
