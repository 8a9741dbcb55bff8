// Builds the table of bilinear approximations (BLA) from the reference orbit Z_0 .. Z_last. With it, pixels.cl skips
// many iterations in one BLA step. The host defines BASE, TAIL_BASE, TERMS and MIXED.
//
// A pixel's offset z from the orbit goes to 2 Z z + z^2 + c, where c is its offset from the reference point. While
// both are small, any number of iterations is one map z -> a z + b c. That alone is good to a relative error of
// epsilon only up to |z| = epsilon |2 Z|. So each BLA also keeps the next TERMS powers of z, which make it as good up
// to about epsilon^(1 / (TERMS + 1)) |2 Z|.
//
// Near a parabolic point the host sets MIXED, and each BLA has the further terms of mixed.cl.
//
// Level 0 has a BLA for every BASE iterations from the first on, and each level above merges pairs of the one below.
// The last BLA of a level may be short. Levels lie one after another, and those of the orbit's tail come last.
//
// Other formulas give the same series, in z or in its conjugate, for as long as z crosses no fold. But their b is a
// real linear map; see linear.cl.
#include "kernels/formula.cl"

// z -> a z (1 + q[0] u + q[1] u^2 + ...) + b c, where u = z / 2^valid.z. That scaling spares the q their exponents.
// If it flips, z stands for its conjugate.
#if MIRRORS
typedef struct { Floatexp a; Linear b; Complex q[TERMS]; long flips; } Bla;
#define FLIPS(bla) (bla).flips
#elif MIXED  // adds c (s[0] u + s[1] u^2 + ...) + d c^2
typedef struct { Floatexp a; Linear b; Complex q[TERMS]; Floatexp s[TERMS], d; } Bla;
#define FLIPS(bla) false
#else
typedef struct { Floatexp a; Linear b; Complex q[TERMS]; } Bla;
#define FLIPS(bla) false
#endif
typedef struct { int z, c; } Validity;  // log2 of a BLA's validity radii: the largest exponents of z and c
#define NEVER (ZERO_EXPONENT - 1)

// log2 of the ratio by which the terms of a series fall. Radii are whole powers of two, so the ratio may in fact be
// 4 times that. The first term left out is then 2^12 epsilon, for any number of terms.
INLINE float log_ratio_for(float log_epsilon) { return (log_epsilon + 12) / (TERMS + 1) - 2; }

// series *= 1 + tail[0] u + tail[1] u^2 + ..., where series[k] goes with u^k.
INLINE void times_series(Complex *series, const Complex *tail) {
    for (int k = TERMS; k > 0; k--)
        for (int j = 0; j < k; j++) series[k] = multiply_add(series[j], tail[k - j - 1], series[k]);
}

#include "kernels/mixed.cl"

// Lowers a BLA's validity radius for z by `bits`, and rescales its series to match.
INLINE void narrow(Bla *bla, Validity *valid, int bits) {
    valid->z = max(valid->z - bits, NEVER);
    for (int k = 0; k < TERMS; k++) bla->q[k] = scaled(bla->q[k], -(k + 1) * min(bits, 2048));
    narrow_mixed(bla, bits);
}

// Makes `first` the BLA for itself followed by `second`, which starts from a z + b c of the first. The terms in z c and
// c^2 are dropped, so b c must be within epsilon of the orbit: `spare` bits below the radius for z. No radius depends
// on the size of the view, so one table serves a whole zoom. The series of `second` end after so many `terms`.
void merge(Bla *first, Validity *valid, Bla second, Validity next, int terms, float log_epsilon) {
    float log_ratio = log_ratio_for(log_epsilon), spare = log_epsilon - log_ratio;
    float log_b = log_largest(first->b);
#if MIXED  // only z c^2 and beyond are dropped
    spare = log_epsilon / 2 - log_ratio - 1, log_b = fmax(log_b, log_size(first->s[0]) + 1);
#endif
    valid->c = max(NEVER, min(min(valid->c, next.c), (int)floor(next.z + spare - log_b)));
    // A series bears a little more than its radius, but a fold does not.
    const int gain = FOLDS ? ceil(log_size(first->a) + 0.05f) : rint(log_size(first->a));
    narrow(first, valid, max(0, valid->z - (next.z - gain)));
#if MIRRORS
    first->a = floatexp_mirrored(first->a, second.flips), first->flips ^= second.flips;
    for (int k = 0; k < TERMS; k++) first->q[k] = mirrored(first->q[k], second.flips);
#endif

    // With P the first series, the second's variable is v = g u P. Horner's rule gives P (1 + q[0] v + ...).
    Complex g = scaled(first->a.m, first->a.e + valid->z - next.z), series[TERMS + 1] = {0};
    for (int k = terms - 1; k >= -1; k--) {
        for (int j = TERMS; j > 0; j--) series[j] = multiply(g, series[j - 1]);
        series[0] = k < 0 ? (Complex){ONE, 0} : second.q[k];
        times_series(series, first->q);
    }
    float excess = merge_mixed(first, second, terms, g, next.z, log_ratio);
    // The terms must fall by 2^log_ratio each, so that the first one left out is about epsilon.
    for (int k = 0; k < TERMS; k++) {
        first->q[k] = series[k + 1];
        excess = fmax(excess, log_size(normalised(series[k + 1], 0)) / (k + 1) - log_ratio);
    }
    narrow(first, valid, (int)fmin(excess, 1000));

    Floatexp a = floatexp_multiply(second.a, first->a);
    first->a = normalised(a.m, a.e);
    first->b = chained(second.a, FLIPS(second), first->b, second.b);
}

// The BLA of one iteration. Its degree d makes it a z ((1 + t)^d - 1) / (d t) + c, for t = z / Z.
INLINE void single_iteration(Bla *bla, Validity *valid, Cursor at, Orbit orbit, float log_epsilon) {
    const Point point = point_at(at, orbit);
    const Floatexp Z = normalised(point.m, point.e);
    const Move move = floatexp_move(Z, FLOATEXP_ZERO, Z, at, orbit);
    const int degree = degree_at(at, 0);
    *bla = (Bla){move.a, linear_of(normalised((Complex){ONE, 0}, 0)), {0}};
#if MIRRORS
    bla->flips = move.flips;
#elif MIXED
    for (int k = 0; k < TERMS; k++) bla->d = bla->s[k] = FLOATEXP_ZERO;
#endif
    const float log_twice = log_size(doubled(Z));
    const float log_radius = log_twice - log2(degree - 1.0f) + log_ratio_for(log_epsilon);
    *valid = (Validity){(int)floor(fmax(fmin(log_radius, move.log_clearance - 2), ZERO_EXPONENT)), -ZERO_EXPONENT};
    // Where the orbit nears the escape circle a pixel may be past it, and no BLA step may skip an escape.
    const float clearance = INNER_RADIUS - exp2(log_twice - 1);
    if (INNER_RADIUS < USUAL_RADIUS) valid->z = min(valid->z, (int)floor(log2(fmax(clearance, 0x1p-16f))) - 3);
    if (log_twice > 4 || clearance < 0x1p-16f || valid->z <= ZERO_EXPONENT / 2) {
        valid->z = valid->c = NEVER;
        return;
    }
    const Complex t = scaled(reciprocal(mirrored(Z.m, move.flips)), valid->z - Z.e);
    for (int k = 0; k < TERMS && k < degree - 1; k++) {
        const real ratio = times(from_long(degree - 1 - k), inverse(from_long(k + 2)));
        const Complex factor = {times(t.x, ratio), times(t.y, ratio)};
        bla->q[k] = k ? multiply(bla->q[k - 1], factor) : factor;
    }
}

// Converts the uploaded points, in place, to the form that reference.cl describes.
kernel void prepare_points(int count, global Point *orbit) {
    int i = get_global_id(0);
    if (i < count) orbit[i] = prepared(orbit[i].m, orbit[i].e);
}

// Makes the BLAs first .. first + count of level 0, for the table that begins at step `from` of the orbit and at index
// `table` of `blas`. Each is merged from single iterations.
kernel void first_level(int count, int first, int from, int table, float log_epsilon,
                        int last, int head, global Point *points, global const Seed *seeds, global const int *firsts,
                        global const int4 *spans, global const Point *folds,
                        global Bla *blas, global Validity *validities) {
    if (get_global_id(0) >= count) return;
    Orbit orbit = {last, head, points, seeds, firsts, spans, folds};
    Span span = span_at(from, orbit);
    int i = first + get_global_id(0), start = from + i * span.base;
    Cursor cursor;
    seek(&cursor, start, orbit);
    global float *threshold = &points[stored_at(cursor, orbit)].threshold;
    Bla bla;
    Validity valid;
    for (int step = start; step < min(start + span.base, span.to); step++) {
        if (step > start) advance(&cursor, orbit);
        Bla single;
        Validity single_valid;
        single_iteration(&single, &single_valid, cursor, orbit, log_epsilon);
        if (step == start) bla = single, valid = single_valid;
        else merge(&bla, &valid, single, single_valid, min(TERMS, degree_at(cursor, 0) - 1), log_epsilon);
    }
    blas[table + i] = bla, validities[table + i] = valid;
    *threshold = fmax(*threshold, (float)power_of_two(2 * valid.z));
}

// Makes a level from the `below_count` BLAs that begin at index `below`.
kernel void next_level(int count, int below, int below_count, float log_epsilon, global Bla *blas,
                       global Validity *validities) {
    int i = get_global_id(0), first = below + 2 * i;
    if (i >= count) return;
    Bla bla = blas[first];
    Validity valid = validities[first];
    if (2 * i + 1 < below_count) merge(&bla, &valid, blas[first + 1], validities[first + 1], TERMS, log_epsilon);
    blas[below + below_count + i] = bla, validities[below + below_count + i] = valid;
}
