// Iterates the reference orbit z -> z^2 + c in fixed point, in a single work-item on a CPU device with doubles. An
// orbit is serial, so this gains only by being compiled; _iterate/_compiled_stepper.py launches it. The host defines
// LIMB_BITS (60), MAX_LIMBS, ESCAPE_RADIUS and PORTABLE.
//
// A number is the sum of limb[i] * 2^(-LIMB_BITS * i): limb 0 is the whole part, and the others are signed
// and at most 2^(LIMB_BITS - 1) in size. So there are no signs to handle, and a small number of either sign
// starts with zero limbs. With 60-bit limbs each term of a column is at most 2^120, and MAX_LIMBS (under 127)
// of them and a carry fit a signed 128-bit sum.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#include "kernels/sums.cl"

typedef struct { double x, y; int exponent; float unused; } Point;

// `numbers` holds x, y, cx and cy, each of `limbs` limbs and one more that is zero. The kernel writes up to `steps`
// points, and their seeds unless `seeds` is null, and stops after a point that has escaped. It leaves out the low
// `log_gain` bits of each step, which no longer matter; see OrbitState in _iterate/_stepper.py.
kernel void step_orbit(int items, int limbs, int steps, global long *numbers, global double *log_gain,
                  global Point *points, global Seed *seeds, global int *written) {
    if (get_global_id(0)) return;
    global long *x = numbers, *y = x + limbs + 1, *cx = y + limbs + 1, *cy = cx + limbs + 1;
    long sum[MAX_LIMBS + 1], difference[MAX_LIMBS + 1], single[MAX_LIMBS + 1], twice[MAX_LIMBS + 1];
    const double unit = 1.0 / (1L << LIMB_BITS);
    int step = 0;
    while (step < steps) {
        int used = max(limbs - (int)(*log_gain / LIMB_BITS), 3);
        for (int i = 0; i <= used; i++) {
            sum[i] = x[i] + y[i], difference[i] = x[i] - y[i];
            single[i] = x[i], twice[i] = 2 * y[i];
        }
        // A truncated product: column `used` gives only its carry, and leaving out the lower ones costs under 64 ulp.
        Sum re = sum_of(0), im = sum_of(0);
        for (int column = used; column >= 0; column--) {
            re = plus_product(re, cx[column], 1), im = plus_product(im, cy[column], 1);
#pragma clang loop vectorize(disable) interleave(disable)  // either would spill the sums to memory
            for (int i = 0; i <= column; i++) {
                re = plus_product(re, sum[i], difference[column - i]);
                im = plus_product(im, single[i], twice[column - i]);
            }
            x[column] = take_limb(&re), y[column] = take_limb(&im);
        }
        for (int i = used; i <= limbs; i++) x[i] = y[i] = 0;

        int first = 0;
        while (first < limbs - 1 && !x[first] && !y[first]) first++;
        Point point = {x[first] + unit * x[first + 1], y[first] + unit * y[first + 1], -LIMB_BITS * first, 0};
        if (seeds) seeds[step] = (Seed){{((ulong)x[0] << LIMB_BITS) + x[1], x[2]},
                                        {((ulong)y[0] << LIMB_BITS) + y[1], y[2]}, 0};
        points[step++] = point;
        float norm = point.x * point.x + point.y * point.y;
        *log_gain = fmax(*log_gain + 1 + point.exponent + 0.5f * log2(norm), 0);
        if (!first && norm > ESCAPE_RADIUS * ESCAPE_RADIUS) break;
    }
    *written = step;
}
