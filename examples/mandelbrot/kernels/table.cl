// The table of jumps, built from the reference orbit Z_0 .. Z_last.
//
// A pixel's offset z from the orbit goes to 2 Z z + z^2 + c, where c is its offset from the centre. While
// both are small, any number of steps is one map z -> a z + b c: the bilinear approximation. That alone is
// good to a relative error of epsilon only up to |z| = epsilon |2 Z|. So a jump also keeps the next TERMS
// powers of z, which make it as good up to about epsilon^(1 / (TERMS + 1)) |2 Z|.
//
// Level 0 has a jump for every BASE steps from step 1 on, and each level above joins pairs of the one below.
// The last jump of a level may be short. Levels lie one after another. Those of the orbit's tail come last.
#include "kernels/reference.cl"

// z -> a z (1 + q[0] u + q[1] u^2 + ...) + b c, where u = z / 2^bound.z. So the q need no exponents.
typedef struct { Wide a, b; Complex q[TERMS]; } Jump;
typedef struct { int z, c; } Bound;  // a jump holds while the exponents of z and c are at most these
#define NEVER (NOTHING - 1)

// Lowers a jump's bound on z by `bits`.
INLINE void narrow(Jump *jump, Bound *bound, int bits) {
    bound->z = max(bound->z - bits, NEVER);
    for (int k = 0; k < TERMS; k++) jump->q[k] = scaled(jump->q[k], -(k + 1) * min(bits, 2048));
}

// series *= 1 + tail[0] u + tail[1] u^2 + ..., where series[k] goes with u^k.
INLINE void times_series(Complex *series, const Complex *tail) {
    for (int k = TERMS; k > 0; k--)
        for (int j = 0; j < k; j++) series[k] = multiply_add(series[j], tail[k - j - 1], series[k]);
}

// The second jump starts from a z + b c of the first. Nothing is kept of z c or c^2, so b c must be within
// epsilon of the orbit: `spare` bits below the bound on z. No bound depends on the size of the view, and so
// one table serves a whole zoom.
void join(Jump *first, Bound *bound, Jump second, Bound next, float log_epsilon) {
    float log_ratio = log_epsilon / (TERMS + 1), spare = log_epsilon - log_ratio;
    bound->c = max(NEVER, min(min(bound->c, next.c), (int)floor(next.z + spare - log_size(first->b))));
    narrow(first, bound, max(0, bound->z - (next.z - (int)rint(log_size(first->a)))));

    // With P the first series, the second's variable is v = g u P. Horner's rule gives P (1 + q[0] v + ...).
    Complex g = scaled(first->a.m, first->a.e + bound->z - next.z), series[TERMS + 1] = {0};
    for (int k = TERMS - 1; k >= -1; k--) {
        for (int j = TERMS; j > 0; j--) series[j] = multiply(g, series[j - 1]);
        series[0] = k < 0 ? (Complex){ONE, 0} : second.q[k];
        times_series(series, first->q);
    }
    // The terms must fall by `ratio` each, so that the first one left out is about epsilon.
    float excess = 0;
    for (int k = 0; k < TERMS; k++) {
        first->q[k] = series[k + 1];
        excess = fmax(excess, log_size(wide(series[k + 1], 0)) / (k + 1) - log_ratio);
    }
    narrow(first, bound, (int)fmin(excess, 1000));

    Wide a = wide_product(second.a, first->a);
    first->a = wide(a.m, a.e);
    first->b = wide_add(wide_product(second.a, first->b), second.b);
}

kernel void prepare_points(int count, global Point *orbit) {
    int i = get_global_id(0);
    if (i < count) orbit[i] = prepared(orbit[i].m, orbit[i].e);
}

// Makes jumps first .. first + count of the table that begins at step `from`, and at `table` among the jumps.
// One step is exactly 2 Z z (1 + z / 2 Z) + c.
kernel void first_level(int count, int first, int from, int table, float log_epsilon,
                        int last, int head, global Point *points, global const Seed *seeds, global const int *firsts,
                        global Jump *jumps, global Bound *bounds) {
    if (get_global_id(0) >= count) return;
    Orbit orbit = {last, head, points, seeds, firsts};
    Span span = span_at(from, orbit);
    int i = first + get_global_id(0), start = from + i * span.base;
    Place place;
    land(&place, start, orbit);
    global float *gate = &points[stored_at(place, orbit)].gate;
    Jump jump;
    Bound bound;
    for (int step = start; step < min(start + span.base, span.to); step++) {
        if (step > start) step_on(&place, orbit);
        Point point = point_at(place, orbit);
        Jump single = {wide(point.m, point.e + 1), wide((Complex){ONE, 0}, 0), {0}};
        float log_twice = log_size(single.a);
        Bound holds = {(int)floor(log_twice + log_epsilon / (TERMS + 1)), -NOTHING};
        // Where the orbit nears the escape circle a pixel may be past it, and no jump may step over that.
        const float room = INNER_RADIUS - exp2(log_twice - 1);
        if (INNER_RADIUS < USUAL_RADIUS) holds.z = min(holds.z, (int)floor(log2(fmax(room, 0x1p-16f))) - 3);
        if (log_twice > 4 || room < 0x1p-16f || single.a.e == NOTHING) holds.z = holds.c = NEVER;
        else single.q[0] = scaled(reciprocal(single.a.m), holds.z - single.a.e);
        if (step == start) jump = single, bound = holds;
        else join(&jump, &bound, single, holds, log_epsilon);
    }
    jumps[table + i] = jump, bounds[table + i] = bound;
    *gate = fmax(*gate, (float)power_of_two(2 * bound.z));
}

kernel void next_level(int count, int below, int below_count, float log_epsilon, global Jump *jumps,
                       global Bound *bounds) {
    int i = get_global_id(0), first = below + 2 * i;
    if (i >= count) return;
    Jump jump = jumps[first];
    Bound bound = bounds[first];
    if (2 * i + 1 < below_count) join(&jump, &bound, jumps[first + 1], bounds[first + 1], log_epsilon);
    jumps[below + below_count + i] = jump, bounds[below + below_count + i] = bound;
}
