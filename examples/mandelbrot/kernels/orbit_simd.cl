// Iterates the reference orbit z -> z^2 + c as orbit.cl does, but for wider numbers, on a CPU's vectors of doubles.
// _iterate/_simd_stepper.py launches it, and defines ESCAPE_RADIUS and BY_FFT.
#if BY_FFT
#include "kernels/fft.cl"
#else
#include "kernels/schoolbook.cl"
#endif

// `room` begins with x, y, cx and cy, each of `count` digits. The kernel writes up to `steps` points,
// and stops after one that has escaped. It leaves out the low `log_gain` bits of each step, of `bits` in all.
kernel void step_orbit(int items, int count, int bits, int steps, global double *room, global double *log_gain,
                       global const double *roots, global Point *points, global int *written) {
    if (get_global_id(0)) return;
    Digits x = NUMBER(0), y = NUMBER(1), re = NUMBER(4), im = NUMBER(5);
    int step = 0, before = count;
    while (step < steps) {
        const int used = min(count, digits_for(bits - (int)*log_gain));
        for (int i = used; i < before; i++) x[i] = y[i] = 0;
        before = used;
#if BY_FFT
        square(re, im, x, y, (global Four *)NUMBER(6), roots, used);
#else
        square(re, im, x, y, NUMBER(6), NUMBER(7), used);
#endif
        finish(x, re, NUMBER(2), used), finish(y, im, NUMBER(3), used);

        const Point point = points[step++] = point_of(x, y, used);
        const float norm = point.x * point.x + point.y * point.y;
        *log_gain = fmax(*log_gain + 1 + point.exponent + 0.5f * log2(norm), 0);
        if (!point.exponent && norm > ESCAPE_RADIUS * ESCAPE_RADIUS) break;
    }
    *written = step;
}
