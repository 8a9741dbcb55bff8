// A place (see places.cl) for the numbers that one work-item has in an array.
// Template: LAYOUT, WORDS, SPAN; ADJACENT if the layout keeps a word of neighbouring numbers side by
// side; IN_THREES if it is read three words at a time; SCATTERED if broadcasting gives each lane an
// index of its own. Otherwise `n` is the index of the first lane, and the array is padded so that all
// lanes exist, unless LANE_STEP is 1 or 2. Then the lanes are so far apart in a slice, which is not tiled.
// Only the first `left` belong to the slice, so no others are written. Reading a whole vector of a transposed
// array is safe, since the marks follow its last row.

#if SCATTERED
typedef struct { global uint *p; word n; uint pitch; } NAME;
#define INDICES(x) ((x).n)
#elif LANE_STEP
typedef struct { global uint *p; uint n; uint pitch; uint left; } NAME;
#define INDICES(x) ((x).n + LANE_STEP * min(lane_numbers(), (word)((x).left - 1)))
#else
typedef struct { global uint *p; uint n; uint pitch; } NAME;
#define INDICES(x) ((x).n + lane_numbers())
#endif
enum { JOIN(is_local_, NAME) = 0 };
#define WHOLE (LANES == 1 || (ADJACENT && !SCATTERED))
#define WORD_OF(x, n, w) ((x).p + AT(LAYOUT, w, n, WORDS, (x).pitch))

#if LANE_STEP
#define IN_ONE_PIECE(x) ((x).left >= LANES + LANE_STEP - 1)  // all that a vector covers is inside the slice
#else
#define IN_ONE_PIECE(x) WHOLE
#endif

// With a step of 2, the elements between are written back as they were. No other work-item changes them.
#if LANE_STEP == 2
#define READ(type, p) ((JOIN(type, LANES))(LOAD_LANES(p).even, LOAD_LANES((p) + LANES).even))
#define WRITE(type, value, p)                                                                       \
    {                                                                                               \
        JOIN(type, LANES) low = LOAD_LANES(p), high = LOAD_LANES((p) + LANES);                      \
        low.even = (value).lo, high.even = (value).hi;                                              \
        STORE_LANES(low, p), STORE_LANES(high, (p) + LANES);                                        \
    }
#else
#define READ(type, p) LOAD_LANES(p)
#define WRITE(type, value, p) STORE_LANES(value, p)
#endif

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
    return READ(uint, WORD_OF(x, x.n, w));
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
#elif LANES == 1
// One address and two offsets take fewer instructions than three addresses.
INLINE void JOIN(get_three_, NAME)(NAME x, int w, word *three) {
    global const uint *const first = WORD_OF(x, x.n, w);
    UNROLL for (int k = 0; k < 3; k++) three[k] = first[WORD_OF(x, 0, k) - WORD_OF(x, 0, 0)];
}
#else
ONE_BY_ONE(NAME)
#endif

INLINE word JOIN(get_mark_, NAME)(NAME x) {
#if WHOLE
    FETCH_AHEAD(MARKS(x.p, SPAN, x.pitch) + x.n);
    if (IN_ONE_PIECE(x)) return TO_WORD(READ(uchar, MARKS(x.p, SPAN, x.pitch) + x.n));
#endif
    uint n[LANES], marks[LANES];
    STORE_LANES(INDICES(x), n);
    for (int lane = 0; lane < LANES; lane++) marks[lane] = MARKS(x.p, SPAN, x.pitch)[n[lane]];
    return LOAD_LANES(marks);
}

#if TEAM > 1
// As in tensor/operands.cl. An array has no gaps to clear, so each read is checked.
INLINE void JOIN(clear_around_, NAME)(team_t team, NAME x, int words, int below, int above) {}
INLINE uint4 JOIN(padded_four_, NAME)(NAME x, int mine, int w) {
    w += mine;
    if (IS_ROWS(LAYOUT) && SPAN % 4 == 0) return (uint)w < WORDS ? *(global const uint4 *)WORD_OF(x, x.n, w) : (uint4)0;
    uint words[4];
    UNROLL for (int k = 0; k < 4; k++) words[k] = (uint)(w + k) < WORDS ? *WORD_OF(x, x.n, w + k) : 0;
    return vload4(0, words);
}
#endif

#if LANE_STEP
CALLED void JOIN(put_last_, NAME)(global uint *p, word value, uint left) {
    uint words[LANES];
    STORE_LANES(value, words);
    for (uint lane = 0; lane < left; lane++) p[LANE_STEP * lane] = words[lane];
}
#endif

#if !SCATTERED || LANES == 1
INLINE void JOIN(put_, NAME)(NAME x, int w, word value) {
#if WHOLE
    FETCH_AHEAD(WORD_OF(x, x.n, w));
#if LANE_STEP
    if (!IN_ONE_PIECE(x)) {
        JOIN(put_last_, NAME)(WORD_OF(x, x.n, w), value, x.left);
        return;
    }
#endif
    WRITE(uint, value, WORD_OF(x, x.n, w));
#else
    uint words[LANES];
    STORE_LANES(value, words);
#if LANE_STEP
    for (int lane = 0; lane < LANES; lane++)
        if (lane < x.left) *WORD_OF(x, x.n + LANE_STEP * lane, w) = words[lane];
#else
    for (int lane = 0; lane < LANES; lane++) *WORD_OF(x, x.n + lane, w) = words[lane];
#endif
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
    global uchar *const at = MARKS(x.p, SPAN, x.pitch) + x.n;
    FETCH_AHEAD(at);
#if LANE_STEP
    if (!IN_ONE_PIECE(x)) {
        uint marks[LANES];
        STORE_LANES(mark, marks);
        for (uint lane = 0; lane < x.left; lane++) at[LANE_STEP * lane] = marks[lane];
        return;
    }
#endif
    WRITE(uchar, TO_BYTE(mark), at);
}
#endif
