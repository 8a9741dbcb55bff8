// Iterates each pixel as an offset from the reference orbit, with the jumps of table.cl.
//
// Whenever the pixel's own value Z + z is nearer to zero than z is, or the orbit ends, that value becomes
// the offset from Z_0 = 0 ("rebasing"). So z never cancels Z, and one orbit serves every pixel.
// INNER_RADIUS is the escape radius, or USUAL_RADIUS if that is less. A few plain steps lead from there to a larger one.
#include "kernels/table.cl"

typedef struct {
    Wide z;
    Wide slope;    // d(Z + z) / d(pixel)
    rough pull;    // |dz_n / dz_1|^2 = pull * 2^pull_e, which shrinks to nothing inside the set
    long pull_e;
    long n;        // the pixel's step
    Place at;      // the orbit's step
} Pixel;

// The point in column i and row j is offset by (columns[i] * rows[j].scale + rows[j].shift) * 2^exponent,
// and its pixel is rows[j].pitch * 2^exponent wide. That describes a grid, and rings as well.
typedef struct { Complex shift; real scale, pitch; } Row;

enum { RUNNING, ESCAPED, INTERIOR, OUT_OF_STEPS };
#define WIDE_STEP_COST 8  // of fuel; a plain step costs 1

INLINE void set_pull(Pixel *p, rough pull, int e) {
    int shift = exponent_of(pull);
    p->pull = pull * power_of_two(-shift);
    p->pull_e += pull > 0 ? e + shift : NOTHING;
}

// Takes the longest jump that holds, if any. No step inside a jump escapes.
INLINE bool jump(Pixel *p, Wide c, Wide pitch, Orbit orbit, int tail_table, global const Jump *jumps,
                 global const Bound *bounds) {
    Span span = span_at(p->at.m, orbit);
    if ((p->at.m - span.from) & (span.base - 1)) return false;
    int index = (uint)(p->at.m - span.from) / span.base, count = (uint)(span.to - span.from - 1) / span.base + 1;
    int level = span.from > 1 ? tail_table : 0, best = -1;
    uint length = span.base / 2;
    while (p->z.e <= bounds[level + index].z && c.e <= bounds[level + index].c) {
        best = level + index, length *= 2;
        if (index % 2 || count == 1) break;
        level += count, index /= 2, count = (count + 1) / 2;
    }
    if (best < 0) return false;
    Wide a = jumps[best].a, b = jumps[best].b;
    // Horner's rule for the series P, and beside it for the derivative of u P.
    Complex u = scaled(p->z.m, p->z.e - bounds[best].z), series = jumps[best].q[TERMS - 1], derivative = series;
#pragma unroll
    for (int k = TERMS - 2; k >= -1; k--) {
        series = multiply_add(series, u, k < 0 ? (Complex){ONE, 0} : jumps[best].q[k]);
        derivative = multiply_add(derivative, u, series);
    }
    Wide gain = {multiply(a.m, derivative), a.e};
    p->z = wide_add(wide_product(wide_product(a, p->z), (Wide){series, 0}), wide_product(b, c));
    p->slope = wide_add(wide_product(gain, p->slope), wide_product(b, pitch));
    set_pull(p, p->pull * norm(gain.m), 2 * a.e);
    length = min(length, (uint)(span.to - p->at.m));
    land(&p->at, p->at.m + length, orbit), p->n += length;
    return true;
}

INLINE void wide_step(Pixel *p, Wide value, Wide c, Wide pitch, Wide reference, Orbit orbit) {
    p->slope = wide_add(wide_product(doubled(value), p->slope), pitch);
    set_pull(p, p->pull * norm(value.m), 2 * value.e + 2);
    p->z = wide_add(wide_product(wide_add(reference, value), p->z), c);
    step_on(&p->at, orbit), p->n++;
}

// Up to `most` steps without exponents, for as long as nothing but rebasing happens. Since |2 Z + z| >= |z|
// and z is not small, no product underflows, and a `c` that does is negligible.
INLINE int plain_steps(Pixel *p, Wide c, Wide pitch, Wide reference, int most, Orbit orbit) {
    int slope_e = max(p->slope.e, pitch.e), taken = 0;
    Complex slope = scaled(p->slope.m, p->slope.e - slope_e), nudge = scaled(pitch.m, pitch.e - slope_e);
    Complex z = plain(p->z), offset = plain(c), Z = plain(reference), value = add(Z, z);
    rough pull = p->pull, size = norm(value);
    while (true) {
        slope = multiply_add((Complex){value.x * 2, value.y * 2}, slope, nudge);
        pull *= 4 * size;
        z = multiply_add(add((Complex){Z.x * 2, Z.y * 2}, z), z, offset);
        step_on(&p->at, orbit), taken++;
        Point point = point_at(p->at, orbit);
        rough small = norm(z);
        if (small <= point.gate || taken == most) break;
        Z = point.m, value = add(Z, z), size = norm(value);
        if (size > INNER_RADIUS * INNER_RADIUS) break;
        if (size < small || p->at.m == orbit.last) {
            if (size <= power_of_two(2 * SMALL)) break;
            z = value, Z = (Complex){0}, p->at.m = 0;
        }
    }
    p->z = wide(z, 0), p->slope = wide(slope, slope_e), p->n += taken;
    set_pull(p, pull, 0);
    return taken;
}

// |z| ln |z| / |slope| estimates the distance from the set, and z / slope points away from it. `axes` takes
// the image to the plane, so its transpose takes a gradient back.
INLINE float2 distance_from_set(Wide value, Wide slope, float log_value, float4 axes) {
    Complex away = multiply(value.m, (Complex){slope.m.x, -slope.m.y});
    float2 gradient = (float)leading(away.x) * axes.s01 + (float)leading(away.y) * axes.s23;
    float scale = M_LN2_F * log_value * (float)norm(value.m) / fmax(dot(gradient, gradient), 0x1p-40f);
    return gradient * scale * (float)power_of_two(clamp(value.e - slope.e, -100, 36));
}

INLINE bool is_past(Wide value, float radius) {
    return norm(value.m) * power_of_two(2 * min(value.e, 56)) > (rough)radius * radius;
}

// Of the count of a point `c` whose orbit has just escaped. _escaping.py does the same.
INLINE float fraction_of(Wide value, Wide c, float radius, bool linear) {
    const float log_value = log_size(value);
    float fraction = 1 - log2(log_value / log2(radius)), least = radius < USUAL_RADIUS ? -2 : 0;
    if (linear) {  // the value before was the root of value - c
        const float log_before = 0.5f * log_size(wide_add(value, (Wide){{-c.m.x, -c.m.y}, c.e}));
        fraction = 1 - (1 - exp2(log2(radius) - log_value)) / (1 - exp2(log_before - log_value)), least = 0;
    }
    return clamp(fraction, least, 0x1.fffffep-1f);
}

// As Grid.shakes, for the sample with this number in the whole image. `steps` are a 512th right, and down.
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

// Runs the pixels first + waiting[..], or with no list first + 0 .. count, until they end or have used their
// fuel. Those that have not ended are listed in `unfinished`. Where a pixel pauses changes none of its bits.
kernel void iterate(int count, int first, global const int *waiting, global Pixel *paused,
                    global int *unfinished, global int *unfinished_count, int fuel,
                    int width, global const Complex *columns, global const Row *rows, int exponent, float4 axes,
                    long shaken,
                    int last, int head, global Point *points, global const Seed *seeds, global const int *firsts,
                    int tail_table, global const Jump *jumps, global const Bound *bounds,
                    long limit, int interior_pull_e, float radius, int linear, int samples,
                    global long *counts) {
    if (get_global_id(0) >= count) return;
    int slot = waiting ? waiting[get_global_id(0)] : get_global_id(0), index = first + slot;
    Row row = rows[index / width];
    Complex column = columns[index % width];
    Complex place = add((Complex){times(column.x, row.scale), times(column.y, row.scale)}, row.shift);
    Wide c = wide(shaken < 0 ? place : jittered(place, shaken + index, columns + width), exponent);
    Wide pitch = wide((Complex){row.pitch, (real)(0)}, exponent);
    Orbit orbit = {last, head, points, seeds, firsts};
    Pixel p = {c, pitch, 1, 0, 1, {1}};
    if (waiting) p = paused[slot];

    // Two inner loops, so that the work-items of a GPU do like work together.
    Wide reference, value;
    int state = RUNNING;
    while (true) {
        while (fuel > 0) {
            Point point = point_at(p.at, orbit);
            reference = wide(point.m, point.e), value = wide_add(reference, p.z);
            bool outside = is_past(value, INNER_RADIUS);
            state = outside && p.n <= limit      ? ESCAPED
                    : p.pull_e < interior_pull_e ? INTERIOR
                    : p.n >= limit               ? OUT_OF_STEPS
                                                 : RUNNING;
            if (state != RUNNING) break;
            if (p.at.m == last || smaller(value, p.z)) p.z = value, p.at.m = 0, reference = (Wide){{0}, NOTHING};
            if (!jump(&p, c, pitch, orbit, tail_table, jumps, bounds)) {
                if (p.z.e > SMALL) break;
                wide_step(&p, value, c, pitch, reference, orbit);
            }
            fuel -= WIDE_STEP_COST;
        }
        if (state != RUNNING || fuel <= 0) break;
        fuel -= WIDE_STEP_COST + plain_steps(&p, c, pitch, reference, min(limit - p.n, (long)RUN), orbit);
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
    const Point centre = point_at((Place){1}, orbit);
    c = wide_add(wide(centre.m, centre.e), c);
    for (; !is_past(value, radius); p.n++) {
        p.slope = wide_add(wide_product(doubled(value), p.slope), pitch);
        value = wide_add(wide_product(value, value), c);
    }
    if (p.n > limit) return;
    counts[index] = p.n;
    distances[index] = distance_from_set(value, p.slope, log_size(value), axes);
    fractions[index] = fraction_of(value, c, radius, linear);
}
