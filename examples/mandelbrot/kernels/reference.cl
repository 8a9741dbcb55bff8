// Reads the reference orbit Z_0 .. Z_last through a Cursor, and decompresses it on the way. _iterate/_reference.py
// writes the format.
//
// The head, up to Z_head, is stored whole. If the orbit is longer, the host defines TAIL as 1. Only some points of the
// tail follow in `points`, each with a 120-bit seed (see seed.cl), and those between are recomputed from the seeds.
//
// For any formula but the Mandelbrot set's, the host defines PHASES, and ORBITS orbits lie end to end with no tail.
// Orbit k starts from zero in phase k. A Julia set has one more, which starts from the view's centre.
#include "kernels/sums.cl"
#include "kernels/seed.cl"
#include "kernels/linear.cl"

// Z = m * 2^e, with e = 0 unless Z is small. A pixel whose offset has |z|^2 <= threshold leaves its loop of plain steps
// here, because a BLA step may be valid or it needs floatexp.
typedef struct { Complex m; int e; float threshold; } Point;

INLINE Point prepared(Complex m, int e) {
    Floatexp point = normalised(m, e);
    return point.e > SMALL ? (Point){plain(point), 0, power_of_two(2 * SMALL)} : (Point){point.m, point.e, INFINITY};
}

// Seed 0 is the orbit's c, and seed k goes with points[head + k]. `firsts` has the k of the first point of each
// block of TAIL_BASE steps, and then that of the last point. Without a tail, both are null.
// `spans` has the first and the last step of each orbit and the start of its BLA table, and `folds` is for formula.cl.
// The Mandelbrot set has neither.
typedef struct {
    int last, head;
    global Point *points;
    global const Seed *seeds;
    global const int *firsts;
    global const int4 *spans;
    global const Point *folds;
    int tail_table;
} Orbit;

// A Cursor is at step m of the orbit. `advance` moves it one step on, and `seek` moves it to the end of a BLA step.
#if !TAIL

#ifdef PHASES
typedef struct { int m, phase, last; } Cursor;

INLINE int orbit_at(int m, Orbit orbit) {
    int k = 0;
    for (int later = 1; later < ORBITS; later++) k += m >= orbit.spans[later].x;
    return k;
}

INLINE void advance(Cursor *cursor, Orbit orbit) {
    cursor->m++, cursor->phase = cursor->phase == PHASES - 1 ? 0 : cursor->phase + 1;
}

INLINE void seek(Cursor *cursor, int m, Orbit orbit) {
    const int k = orbit_at(m, orbit);
    *cursor = (Cursor){m, (uint)(m - orbit.spans[k].x + k) % PHASES, orbit.spans[k].y};
}
#else
typedef struct { int m; } Cursor;

INLINE void advance(Cursor *cursor, Orbit orbit) { cursor->m++; }
INLINE void seek(Cursor *cursor, int m, Orbit orbit) { cursor->m = m; }
#endif

INLINE int stored_at(Cursor cursor, Orbit orbit) { return cursor.m; }
INLINE Point point_at(Cursor cursor, Orbit orbit) { return orbit.points[cursor.m]; }

#else

typedef struct { int m, k; Seed seed; Point point; } Cursor;  // in the head only m is used

INLINE int stored_at(Cursor cursor, Orbit orbit) { return cursor.m <= orbit.head ? cursor.m : orbit.head + cursor.k; }
INLINE Point point_at(Cursor cursor, Orbit orbit) {
    return cursor.m <= orbit.head ? orbit.points[cursor.m] : cursor.point;
}

INLINE void take_seed(Cursor *cursor, int k, Orbit orbit) {
    cursor->k = k, cursor->seed = orbit.seeds[k], cursor->point = orbit.points[orbit.head + k];
}

// r = a b + c, for factors of at most 4. Truncating the middle column and leaving out the lowest costs under 2 ulp.
INLINE void seed_product(long *r, long a0, long a1, long b0, long b1, global const long *c) {
    Sum sum = plus_product(plus_product(sum_of(0), a0, b1), a1, b0);
    take_limb(&sum);
    sum = plus_product(plus_product(sum, a0, b0), c[1], 1);
    r[1] = take_limb(&sum), r[0] = low_word(sum) + c[0];
}

INLINE real from_limbs(const long *limbs) {
    return plus(from_long(limbs[0]), from_long(limbs[1]) * power_of_two(-LIMB_BITS)) * power_of_two(-LIMB_BITS);
}

INLINE void advance(Cursor *cursor, Orbit orbit) {
    if (++cursor->m <= orbit.head) return;
    bool first = cursor->m == orbit.head + 1;
    if (first || !cursor->seed.run) {
        take_seed(cursor, first ? 1 : cursor->k + 1, orbit);
        return;
    }
    Seed z = cursor->seed, next = {{0}, {0}, z.run - 1};
    seed_product(next.x, z.x[0] + z.y[0], z.x[1] + z.y[1], z.x[0] - z.y[0], z.x[1] - z.y[1], orbit.seeds->x);
    seed_product(next.y, z.x[0], z.x[1], 2 * z.y[0], 2 * z.y[1], orbit.seeds->y);
    cursor->seed = next, cursor->point = prepared((Complex){from_limbs(next.x), from_limbs(next.y)}, 0);
}

// In the tail, m must be the first step of a block, or the last of all.
INLINE void seek(Cursor *cursor, int m, Orbit orbit) {
    cursor->m = m;
    if (m > orbit.head) take_seed(cursor, orbit.firsts[(m - orbit.head + TAIL_BASE - 2) / TAIL_BASE], orbit);
}

#endif

// The head and the tail each have a BLA table, and so does each of several orbits. A Span has the steps that one
// covers, the length of its shortest BLA, and its start. `restart` moves a Cursor to where an orbit is zero.
typedef struct { int from, to, base, table; } Span;

#ifdef PHASES

INLINE Span span_at(int m, Orbit orbit) {
    const int4 span = orbit.spans[orbit_at(m, orbit)];
    return (Span){span.x + 1, span.y, BASE, span.z};
}

INLINE bool at_end(Cursor cursor, Orbit orbit) { return cursor.m == cursor.last; }

INLINE void restart(Cursor *cursor, Orbit orbit) {
    cursor->m = orbit.spans[cursor->phase].x, cursor->last = orbit.spans[cursor->phase].y;
}

#else

INLINE Span span_at(int m, Orbit orbit) {
    return TAIL && m > orbit.head ? (Span){orbit.head + 1, orbit.last, TAIL_BASE, orbit.tail_table}
                                  : (Span){1, orbit.head + TAIL, BASE, 0};
}

INLINE bool at_end(Cursor cursor, Orbit orbit) { return cursor.m == orbit.last; }
INLINE void restart(Cursor *cursor, Orbit orbit) { cursor->m = 0; }

#endif
