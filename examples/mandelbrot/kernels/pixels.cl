// Iterates pixels by perturbation: each as an offset z from the reference orbit Z, with the BLA steps of bla.cl.
// _iterate/_perturb.py launches it, and defines the macros of this file and of those that it includes.
//
// Whenever the pixel's own value Z + z is nearer to zero than z is, or the orbit ends, that value becomes the offset
// from Z_0 = 0 (rebasing). So z never cancels Z, there are no glitches, and one orbit serves every pixel.
//
// Perturbation ends at INNER_RADIUS: the escape radius, or USUAL_RADIUS (25) if that is less. A few unperturbed steps
// lead from there to a larger radius.
#include "kernels/bla.cl"

typedef struct {
    Floatexp z;
    Linear dzdc;    // d(Z + z) / d(pixel), for the distance estimate
    approx dzdz;    // the squared interior derivative |dz_n / dz_1|^2 is dzdz * 2^dzdz_e. It tends to 0 inside the set.
    long dzdz_e;
    long n;         // the pixel's iteration
    Cursor at;      // the orbit's iteration
    int dips;       // how often the interior derivative has fallen below its threshold
#if MIXED
    int waited;     // since its last search; see search.cl
#endif
} Pixel;

// The point in column i and row j is offset by (columns[i] * rows[j].scale + rows[j].shift) * 2^exponent,
// and its pixel is rows[j].pitch * 2^exponent wide. That describes a grid, and the rings of an exponential map too.
typedef struct { Complex shift; real scale, pitch; } Row;

enum { RUNNING, ESCAPED, INTERIOR, OUT_OF_STEPS };
#define FLOATEXP_STEP_COST 8  // of fuel; a plain step costs 1

#include "kernels/search.cl"

INLINE void set_interior_derivative(Pixel *p, approx dzdz, int e) {
    int shift = exponent_of(dzdz);
    p->dzdz = dzdz * power_of_two(-shift);
    p->dzdz_e += dzdz > 0 ? e + shift : ZERO_EXPONENT;
}

// Takes the longest BLA step that is valid here, and returns false if none is. No iteration within one escapes.
INLINE bool bla_step(Pixel *p, Floatexp c, Floatexp pitch, Orbit orbit, global const Bla *blas,
                     global const Validity *validities) {
    Span span = span_at(p->at.m, orbit);
    if ((p->at.m - span.from) & (span.base - 1)) return false;
    int index = (uint)(p->at.m - span.from) / span.base, count = (uint)(span.to - span.from - 1) / span.base + 1;
    int level = span.table, best = -1;
    uint length = span.base / 2;
    while (p->z.e <= validities[level + index].z && c.e <= validities[level + index].c) {
        best = level + index, length *= 2;
        if (index % 2 || count == 1) break;
        level += count, index /= 2, count = (count + 1) / 2;
    }
    if (best < 0 || !takes_bla(p, length)) return false;
    const bool flips = FLIPS(blas[best]);
    const Floatexp a = blas[best].a, z = floatexp_mirrored(p->z, flips);
    Linear b = blas[best].b;
    // Horner's rule for the series P, and beside it for the derivative of u P.
    Complex u = scaled(z.m, z.e - validities[best].z), series = blas[best].q[TERMS - 1], derivative = series;
#pragma unroll
    for (int k = TERMS - 2; k >= -1; k--) {
        series = multiply_add(series, u, k < 0 ? (Complex){ONE, 0} : blas[best].q[k]);
        derivative = multiply_add(derivative, u, series);
    }
    add_mixed(&b, blas + best, u, (Floatexp){z.m, z.e - validities[best].z}, c);
    Floatexp dzdz_factor = {multiply(a.m, derivative), a.e};
    p->z = floatexp_add(floatexp_multiply(floatexp_multiply(a, z), (Floatexp){series, 0}), applied(b, c));
    p->dzdc = chained(dzdz_factor, flips, p->dzdc, times_real(b, pitch));
    set_interior_derivative(p, p->dzdz * norm(dzdz_factor.m), 2 * a.e);
    length = min(length, (uint)(span.to - p->at.m));
    seek(&p->at, p->at.m + length, orbit), p->n += length;
    return true;
}

// Takes one iteration in floatexp, for an offset that is too small for plain numbers.
INLINE void floatexp_step(Pixel *p, Floatexp value, Floatexp c, Floatexp pitch, Floatexp reference, Orbit orbit) {
    const Move move = floatexp_move(reference, p->z, value, p->at, orbit);
    p->dzdc = chained(move.a, move.flips, p->dzdc, linear_of(pitch));
    set_interior_derivative(p, p->dzdz * norm(move.a.m), 2 * move.a.e);
    p->z = floatexp_add(move.z, c);
    advance(&p->at, orbit), p->n++;
}

// Takes up to `most` iterations in plain numbers, for as long as nothing but rebasing happens, and returns how many.
// Since |2 Z + z| >= |z| and z is not small, no product underflows, and a `c` that does is negligible.
INLINE int plain_steps(Pixel *p, Floatexp c, Floatexp pitch, Floatexp reference, int most, Orbit orbit) {
    int dzdc_e = max(max(p->dzdc.at[0].e, p->dzdc.at[COLUMNS - 1].e), pitch.e), taken = 0;
    Complex dzdc[COLUMNS], dc[COLUMNS];
    EACH_COLUMN(k) {
        dzdc[k] = scaled(p->dzdc.at[k].m, p->dzdc.at[k].e - dzdc_e);
        dc[k] = scaled(linear_of(pitch).at[k].m, pitch.e - dzdc_e);
    }
    Complex z = plain(p->z), offset = plain(c), Z = plain(reference), value = add(Z, z);
    approx dzdz = p->dzdz, size = norm(value);
    while (true) {
        const PlainMove move = plain_move(Z, z, value, size, offset, p->at, orbit);
        EACH_COLUMN(k) dzdc[k] = multiply_add(move.a, mirrored(dzdc[k], move.flips), dc[k]);
        dzdz *= move.gain, z = move.z;
        advance(&p->at, orbit), taken++;
        Point point = point_at(p->at, orbit);
        approx small = norm(z);
        if (small <= point.threshold || taken == most) break;
#ifdef PHASES
        if (dzdz > power_of_two(RANGE / 4) || dzdz < power_of_two(-RANGE / 4)) break;
#endif
        Z = point.m, value = add(Z, z), size = norm(value);
        if (size > INNER_RADIUS * INNER_RADIUS || may_search(p, small, size)) break;
        if (size < small || at_end(p->at, orbit)) {
            if (size <= power_of_two(2 * SMALL)) break;
            z = value, Z = (Complex){0}, restart(&p->at, orbit);
        }
    }
    p->z = normalised(z, 0), p->n += taken;
    count_plain_steps(p, taken);
    EACH_COLUMN(k) p->dzdc.at[k] = normalised(dzdc[k], dzdc_e);
    set_interior_derivative(p, dzdz, 0);
    return taken;
}

// |z| ln |z| / |dzdc| estimates the distance from the set, and the gradient of |z| points away from it. `axes` takes
// the image to the plane, so its transpose takes a gradient back.
INLINE float2 distance_from_set(Floatexp value, Linear dzdc, float log_value, float4 axes) {
    const int e = max(dzdc.at[0].e, dzdc.at[COLUMNS - 1].e);
    Complex along[COLUMNS];
    EACH_COLUMN(k) along[k] = multiply(value.m, scaled((Complex){dzdc.at[k].m.x, -dzdc.at[k].m.y}, dzdc.at[k].e - e));
    const Complex away = {along[0].x, MIRRORS ? along[COLUMNS - 1].x : along[0].y};
    float2 gradient = (float)leading(away.x) * axes.s01 + (float)leading(away.y) * axes.s23;
    float scale = M_LN2_F * log_value * (float)norm(value.m) / fmax(dot(gradient, gradient), 0x1p-40f);
    return gradient * scale * (float)power_of_two(clamp(value.e - e, -100, 36));
}

INLINE bool is_past(Floatexp value, float radius) {
    return norm(value.m) * power_of_two(2 * min(value.e, 56)) > (approx)radius * radius;
}

// Returns the fraction of the smooth count of a point `c` that has just escaped, as _iterate/_escaping.py does.
INLINE float fraction_of(Floatexp value, Floatexp c, int degree, float radius, bool linear) {
    const float log_value = log_size(value);
    float fraction = 1 - log2(log_value / log2(radius)) / (degree > 2 ? log2((float)degree) : 1);
    float least = radius < USUAL_RADIUS ? -2 : 0;
    if (linear) {  // the value before was a root of value - c
        const float log_before = log_size(floatexp_add(value, (Floatexp){{-c.m.x, -c.m.y}, c.e})) / degree;
        fraction = 1 - (1 - exp2(log2(radius) - log_value)) / (1 - exp2(log_before - log_value)), least = 0;
    }
    return clamp(fraction, least, 0x1.fffffep-1f);
}

// Moves a sample by its jitter, a hash of its number in the whole image, as Grid.jitter_offsets does on the host.
// `steps` are the moves by a 512th of a sample to the right, and down.
INLINE Complex jittered(Complex place, uint number, global const Complex *steps) {
    const uint factors[] = {0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35};
    uint mixed = number + 1;
    for (int k = 0; k < 3; k++) mixed = (mixed ^ mixed >> 16) * factors[k];
    for (int axis = 0; axis < 2; axis++) {
        const real count = from_long(2 * (int)(mixed >> (24 - 8 * axis) & 255) - 255);
        place = add(place, (Complex){times(steps[axis].x, count), times(steps[axis].y, count)});
    }
    return place;
}

// Iterates the pixels first + waiting[..], or with no list first + 0 .. count, until they end or have used their fuel,
// which keeps a launch short. Those that have not ended are saved in `paused` and listed in `unfinished`. Where a pixel
// pauses changes none of its bits. `counts` gets the four planes of a Counts (see _model/_counts.py).
// Only one work-item in `spread` has a pixel, so that the last few do not wait for each other in a warp or a core.
kernel void iterate(int count, int spread, int first, global const int *waiting, global Pixel *paused,
                    global int *unfinished, global int *unfinished_count, int fuel,
                    int width, global const Complex *columns, global const Row *rows, int exponent, float4 axes,
                    long jitter_start,
                    int last, int head, global Point *points, global const Seed *seeds, global const int *firsts,
                    global const int4 *spans, global const Point *folds,
                    int tail_table, global const Bla *blas, global const Validity *validities,
                    long limit, int interior_e, int dips, float radius, int linear, int samples,
                    global long *counts) {
    const int item = get_global_id(0);
    if (item >= count || item % spread) return;
    int slot = waiting ? waiting[item / spread] : item / spread, index = first + slot;
    Row row = rows[index / width];
    Complex column = columns[index % width];
    Complex place = add((Complex){times(column.x, row.scale), times(column.y, row.scale)}, row.shift);
    Floatexp c =
        normalised(jitter_start < 0 ? place : jittered(place, jitter_start + index, columns + width), exponent);
    Floatexp pitch = normalised((Complex){row.pitch, (real)(0)}, exponent);
    Orbit orbit = {last, head, points, seeds, firsts, spans, folds, tail_table};
    Pixel p = {c, linear_of(pitch), 1, 0, !JULIA};
#if JULIA  // the pixel is z_0, and all have the same c
    seek(&p.at, spans[PHASES].x, orbit);
    c = pitch = FLOATEXP_ZERO;
#else
    seek(&p.at, 1, orbit);
#endif
    if (waiting) p = paused[slot];

    // BLA and floatexp steps have one inner loop and plain steps another, which reduces divergence on a GPU.
    Floatexp reference, value;
    int state = RUNNING;
    while (true) {
        while (fuel > 0) {
            Point point = point_at(p.at, orbit);
            reference = normalised(point.m, point.e), value = floatexp_add(reference, p.z);
            bool outside = is_past(value, INNER_RADIUS);
#ifdef PHASES  // one dip may be a single pass near zero; see `interior_dips` in _iterate/_orbits.py
            if (p.dzdz_e < interior_e && ++p.dips < dips) p.dzdz = 1, p.dzdz_e = 0;
#endif
            state = outside && p.n <= limit ? ESCAPED
                    : p.dzdz_e < interior_e ? INTERIOR
                    : p.n >= limit          ? OUT_OF_STEPS
                                            : RUNNING;
            if (state != RUNNING) break;
            if (at_end(p.at, orbit) || smaller(value, p.z))  // rebase
                p.z = value, reference = FLOATEXP_ZERO, restart(&p.at, orbit);
            search(&p, &reference, value, orbit);
            if (!bla_step(&p, c, pitch, orbit, blas, validities)) {
                if (p.z.e > SMALL) break;
                floatexp_step(&p, value, c, pitch, reference, orbit);
            }
            fuel -= FLOATEXP_STEP_COST;
        }
        if (state != RUNNING || fuel <= 0) break;
        fuel -= FLOATEXP_STEP_COST + plain_steps(&p, c, pitch, reference, min(limit - p.n, (long)PLAIN_STEPS), orbit);
    }
    if (state == RUNNING) {
        paused[slot] = p;
        unfinished[atomic_inc(unfinished_count)] = slot;
        return;
    }

    global float2 *distances = (global float2 *)(counts + samples);
    global float *fractions = (global float *)(distances + samples);
    global uchar *interior = (global uchar *)(fractions + samples);
    counts[index] = -1, distances[index] = 0, fractions[index] = 0, interior[index] = state == INTERIOR;
    if (state != ESCAPED) return;
    const Point centre = point_at((Cursor){1}, orbit);
    c = floatexp_add(normalised(centre.m, centre.e), c);
    while (!is_past(value, radius)) {
        p.z = value, restart(&p.at, orbit);
        floatexp_step(&p, value, c, pitch, FLOATEXP_ZERO, orbit);
        value = p.z;
    }
    if (p.n > limit) return;
    counts[index] = p.n;
    distances[index] = distance_from_set(value, p.dzdc, log_size(value), axes);
    fractions[index] = fraction_of(value, c, degree_at(p.at, -1), radius, linear);
}
