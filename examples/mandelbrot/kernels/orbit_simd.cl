// Iterates the reference orbit z -> z^2 + c as orbit.cl does, but for wider numbers, on a CPU's vectors of doubles.
// _iterate/_simd_stepper.py launches it, and defines ESCAPE_RADIUS.
#include "kernels/digits.cl"

// `numbers` holds x, y, cx and cy, each of `count` digits. The kernel writes up to `steps` points,
// and stops after one that has escaped. It leaves out the low `log_gain` bits of each step, of `bits` in all.
kernel void step_orbit(int items, int count, int bits, int steps, global double *numbers, global double *log_gain,
                       global Point *points, global int *written) {
    if (get_global_id(0)) return;
    // A row's first vector may begin below digit 0, where its share is zero.
    double room[6][8 + ROOM] __attribute__((aligned(64)));
    for (int k = 0; k < 6; k++)
        for (int i = 0; i < 8 + ROOM; i++) room[k][i] = k < 2 && i >= 8 && i < 8 + count ? numbers[k * count + i - 8] : 0;
    double *x = room[0] + 8, *y = room[1] + 8, *sum = room[2] + 8, *re = room[3] + 8, *im = room[4] + 8, *yy = room[5] + 8;
    int step = 0, before = count;
    while (step < steps) {
        const int used = min(count, digits_for(bits - (int)*log_gain));
        for (int i = used; i < before; i++) x[i] = y[i] = 0;
        before = used;
        square(re, im, x, y, sum, yy, used);
        finish(x, re, numbers + 2 * count, used), finish(y, im, numbers + 3 * count, used);

        const Point point = points[step++] = point_of(x, y, used);
        const float norm = point.x * point.x + point.y * point.y;
        *log_gain = fmax(*log_gain + 1 + point.exponent + 0.5f * log2(norm), 0);
        if (!point.exponent && norm > ESCAPE_RADIUS * ESCAPE_RADIUS) break;
    }
    for (int i = 0; i < count; i++) numbers[i] = x[i], numbers[count + i] = y[i];
    *written = step;
}
