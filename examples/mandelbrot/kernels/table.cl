// The table of bilinear approximations, built from the reference orbit Z_0 .. Z_last.
//
// A pixel's offset z from the orbit goes to 2 Z z + z^2 + c, where c is its offset from the centre. While
// |z| < epsilon |2 Z| the square is negligible, and then any number of steps is one map z -> a z + b c.
// Level 0 has a jump for every BASE steps from step 1 on, and each level above joins pairs of the one below.
// The last jump of a level may be short. Levels lie one after another.

// Z = m * 2^e, with e = 0 unless Z is small. A pixel with |z|^2 <= gate needs more than a plain step here.
typedef struct { Complex m; int e; float gate; } Point;
typedef struct { Wide a, b; } Jump;
typedef struct { float z, c; } Bound;  // a jump holds while log2 |z| and log2 |c| are below these

// The second jump starts from a z + b c of the first, so each of those two terms must be within its bound.
// The bounds do not depend on the view's size, and so one table serves a whole zoom.
INLINE void join(Jump *first, Bound *bound, Jump second, Bound next) {
    bound->z = fmin(bound->z, next.z - log_size(first->a));
    bound->c = fmin(fmin(bound->c, next.c), next.z - log_size(first->b));
    Wide a = wide_product(second.a, first->a);
    first->a = wide(a.m, a.e);
    first->b = wide_add(wide_product(second.a, first->b), second.b);
}

kernel void prepare_points(int count, global Point *orbit) {
    int i = get_global_id(0);
    if (i >= count) return;
    Wide point = wide(orbit[i].m, orbit[i].e);
    orbit[i] = point.e > SMALL ? (Point){plain(point), 0, power_of_two(2 * SMALL)}
                               : (Point){point.m, point.e, INFINITY};
}

kernel void first_level(int count, int last, float log_epsilon, Complex one, global Point *orbit,
                        global Jump *jumps, global Bound *bounds) {
    int i = get_global_id(0), start = 1 + i * BASE;
    if (i >= count) return;
    Jump jump;
    Bound bound;
    for (int step = start; step < min(start + BASE, last); step++) {
        Jump single = {wide(orbit[step].m, orbit[step].e + 1), wide(one, 0)};
        Bound holds = {log_size(single.a) + log_epsilon, INFINITY};
        if (step == start) jump = single, bound = holds;
        else join(&jump, &bound, single, holds);
    }
    jumps[i] = jump, bounds[i] = bound;
    orbit[start].gate = fmax(orbit[start].gate, exp2(2 * floor(bound.z)) / 4);
}

kernel void next_level(int count, int below, int below_count, global Jump *jumps, global Bound *bounds) {
    int i = get_global_id(0), first = below + 2 * i;
    if (i >= count) return;
    Jump jump = jumps[first];
    Bound bound = bounds[first];
    if (2 * i + 1 < below_count) join(&jump, &bound, jumps[first + 1], bounds[first + 1]);
    jumps[below + below_count + i] = jump, bounds[below + below_count + i] = bound;
}
