// The arithmetic of a pixel's plain step (see pixels.cl), for timing the two kinds of real.
#include "kernels/wide.cl"

kernel void trial(int items, int steps, global float *results) {
    if (get_global_id(0) >= items) return;
    // An orbit that stays inside the set, so that nothing overflows.
    const Complex c = {ONE * -0.1f, ONE * (0.5f * get_global_id(0) / items)};
    Complex z = c, slope = c;
    for (int step = 0; step < steps; step++) {
        slope = multiply_add(add(z, z), slope, c);
        z = multiply_add(add(c, z), z, c);
    }
    results[get_global_id(0)] = norm(z) + norm(slope);
}
