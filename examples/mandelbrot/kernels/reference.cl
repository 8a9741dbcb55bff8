// Reads the reference orbit Z_0 .. Z_last, one step after another; see _reference.py.
//
// Its head, up to Z_head, is stored whole. If it has a TAIL, only some of the later points follow in `points`, each
// with a seed, and those between are computed again from the seeds.
#include "kernels/sums.cl"
#include "kernels/wide.cl"

// Z = m * 2^e, with e = 0 unless Z is small. A pixel with |z|^2 <= gate needs more than a plain step here.
typedef struct { Complex m; int e; float gate; } Point;

INLINE Point prepared(Complex m, int e) {
    Wide point = wide(m, e);
    return point.e > SMALL ? (Point){plain(point), 0, power_of_two(2 * SMALL)} : (Point){point.m, point.e, INFINITY};
}

// Seed 0 is the orbit's c, and seed k goes with points[head + k]. `firsts` has the k of the first point of each
// block of TAIL_BASE steps, and then that of the last point. Without a tail, both are null.
typedef struct { int last, head; global Point *points; global const Seed *seeds; global const int *firsts; } Orbit;

#if !TAIL

typedef struct { int m; } Place;

INLINE int stored_at(Place place, Orbit orbit) { return place.m; }
INLINE Point point_at(Place place, Orbit orbit) { return orbit.points[place.m]; }
INLINE void step_on(Place *place, Orbit orbit) { place->m++; }
INLINE void land(Place *place, int m, Orbit orbit) { place->m = m; }

#else

typedef struct { int m, k; Seed seed; Point point; } Place;  // only m counts within the head

INLINE int stored_at(Place place, Orbit orbit) { return place.m <= orbit.head ? place.m : orbit.head + place.k; }
INLINE Point point_at(Place place, Orbit orbit) { return place.m <= orbit.head ? orbit.points[place.m] : place.point; }

INLINE void take_seed(Place *place, int k, Orbit orbit) {
    place->k = k, place->seed = orbit.seeds[k], place->point = orbit.points[orbit.head + k];
}

// r = a b + c, for factors of at most 4. Cutting the middle column, and leaving out the last, costs under 2 units.
INLINE void seed_product(long *r, long a0, long a1, long b0, long b1, global const long *c) {
    Sum sum = plus_product(plus_product(sum_of(0), a0, b1), a1, b0);
    cut(&sum);
    sum = plus_product(plus_product(sum, a0, b0), c[1], 1);
    r[1] = cut(&sum), r[0] = low_word(sum) + c[0];
}

INLINE real from_limbs(const long *limbs) {
    return plus(from_long(limbs[0]), from_long(limbs[1]) * power_of_two(-LIMB_BITS)) * power_of_two(-LIMB_BITS);
}

INLINE void step_on(Place *place, Orbit orbit) {
    if (++place->m <= orbit.head) return;
    bool first = place->m == orbit.head + 1;
    if (first || !place->seed.run) {
        take_seed(place, first ? 1 : place->k + 1, orbit);
        return;
    }
    Seed z = place->seed, next = {{0}, {0}, z.run - 1};
    seed_product(next.x, z.x[0] + z.y[0], z.x[1] + z.y[1], z.x[0] - z.y[0], z.x[1] - z.y[1], orbit.seeds->x);
    seed_product(next.y, z.x[0], z.x[1], 2 * z.y[0], 2 * z.y[1], orbit.seeds->y);
    place->seed = next, place->point = prepared((Complex){from_limbs(next.x), from_limbs(next.y)}, 0);
}

// In the tail, m must be the first step of a block, or the last of all.
INLINE void land(Place *place, int m, Orbit orbit) {
    place->m = m;
    if (m > orbit.head) take_seed(place, orbit.firsts[(m - orbit.head + TAIL_BASE - 2) / TAIL_BASE], orbit);
}

#endif

// The steps that one table of jumps covers, and the length of its shortest jumps: the tail has a table of its own.
typedef struct { int from, to, base; } Span;

INLINE Span span_at(int m, Orbit orbit) {
    return TAIL && m > orbit.head ? (Span){orbit.head + 1, orbit.last, TAIL_BASE}
                                  : (Span){1, orbit.head + TAIL, BASE};
}
