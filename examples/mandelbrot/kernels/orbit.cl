// Iterates the reference orbit z -> z^2 + c in fixed point, in a single work-item on a CPU. An orbit is serial, so only
// the vectors work in parallel. _iterate/_simd_stepper.py launches it, and defines ESCAPE_RADIUS, LIMB_BITS and BY_FFT.
#if BY_FFT
#include "kernels/fft.cl"
#else
#include "kernels/schoolbook.cl"
#endif
#include "kernels/seed.cl"

// Writes the two limbs of a seed: a number's digits down to 2^(-2 LIMB_BITS).
INLINE void seed_limbs(global long *limbs, Digits a) {
    ulong high = 0;
    long low = 0;
    UNROLL for (int i = 0; i <= 2 * LIMB_BITS / DIGIT_BITS + 1; i++) {
        const int up = LIMB_BITS - DIGIT_BITS * i;
        if (up >= 0) high += (ulong)a[i] << up;
        else if (up <= -LIMB_BITS) low += a[i] >> -up - LIMB_BITS;
        else high += a[i] >> -up, low += (a[i] & (1L << -up) - 1) << LIMB_BITS + up;
    }
    const long carried = low + (1L << LIMB_BITS - 1) >> LIMB_BITS;
    limbs[0] = high + carried, limbs[1] = low - carried * (1L << LIMB_BITS);
}

// `room` begins with x, y, cx and cy, each of `count` digits. The kernel writes up to `steps` points, and their seeds
// unless `seeds` is null, and stops after a point that has escaped. Of `bits` in all, it leaves out the low `log_gain`
// bits of each step, which no longer matter; see OrbitState in _iterate/_stepper.py.
kernel void step_orbit(int items, int count, int bits, int steps, global long *room, global double *log_gain,
                       global const double *roots, global Point *points, global Seed *seeds, global int *written) {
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

        if (seeds) seed_limbs(seeds[step].x, x), seed_limbs(seeds[step].y, y), seeds[step].run = 0;
        const Point point = points[step++] = point_of(x, y, used);
        const float norm = point.x * point.x + point.y * point.y;
        *log_gain = fmax(*log_gain + 1 + point.exponent + 0.5f * log2(norm), 0);
        if (!point.exponent && norm > ESCAPE_RADIUS * ESCAPE_RADIUS) break;
    }
    *written = step;
}
