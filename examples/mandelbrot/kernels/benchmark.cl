// A loop with the arithmetic of a pixel's plain step (see pixels.cl). _iterate/_reals.py times it with doubles and
// with float-floats, to learn which is faster on a GPU. Its results are stored only so that the loop is not removed.
#include "kernels/floatexp.cl"

kernel void benchmark(int items, int steps, global float *results) {
    if (get_global_id(0) >= items) return;
    // An orbit that stays inside the set, so that nothing overflows.
    const Complex c = {ONE * -0.1f, ONE * (0.5f * get_global_id(0) / items)};
    Complex z = c, dzdc = c;
    for (int step = 0; step < steps; step++) {
        dzdc = multiply_add(add(z, z), dzdc, c);
        z = multiply_add(add(c, z), z, c);
    }
    results[get_global_id(0)] = norm(z) + norm(dzdc);
}
