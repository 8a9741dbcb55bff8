// Iterates the reference orbit of any formula, as orbit_simd.cl does that of z^2 + c. The formula is a list of
// instructions, so that one kernel serves all. _iterate/_formula_steppers.py launches it, and defines ESCAPE_RADIUS and
// FACTOR_DIGITS.
#include "kernels/schoolbook.cl"

enum { ABSX, ABSY, NEGX, NEGY, STORE, SQR, MUL, SCALE, ADD };
// `degree` is that of the instruction's phase. SCALE multiplies by the constant x + y i.
typedef struct { double x[FACTOR_DIGITS], y[FACTOR_DIGITS]; int code, degree; } Instruction;

#define EACH(i) for (int i = 0; i < used; i += 8)
// log2 of the size to which a power may grow, so that what MUL squares fits the whole part. A larger one escapes.
#define LOG_POWER 9

INLINE void negate(Digits a, int used) { EACH(i) vstore8(-AT(a, i), 0, a + i); }

// Gives the digits of a + sign * b. The digit after the last is zero in both.
INLINE void combine(Digits to, Digits a, double sign, Digits b, Digits scratch, int used) {
    for (int i = 0; i <= used; i += 8) vstore8(AT(a, i) + sign * AT(b, i), 0, scratch + i);
    carry(to, scratch, used);
}

// `room` begins with x, y, cx and cy, each of `count` digits, and `logs` holds log2 of the gain and of |z|. The kernel
// starts at instruction `at` of `length`, and writes up to `steps` points, each with `most_folds` places for its folds.
// It stops after a point that has escaped, and before a step whose power would be too large.
kernel void step_orbit(int items, int count, int bits, int steps, global const Instruction *program, int length, int at,
                       int most_folds, global double *room, global double *logs, global Point *points,
                       global Point *folds, global int *written) {
    if (get_global_id(0)) return;
    Digits x = NUMBER(0), y = NUMBER(1), kept_x = NUMBER(4), kept_y = NUMBER(5), u = NUMBER(6), v = NUMBER(7),
           sum = NUMBER(8), re = NUMBER(9), im = NUMBER(10), yy = NUMBER(11);
    int step = 0, before = count;
    for (; step < steps && logs[1] <= log2((double)ESCAPE_RADIUS) && program[at].degree * logs[1] < LOG_POWER; step++) {
        const int degree = program[at].degree;
        logs[0] = fmax(logs[0] + log2((float)degree) + (degree - 1) * logs[1], 0);
        const int used = min(count, digits_for(max(bits - (int)logs[0], 120)));
        for (int i = used; i < before; i++) x[i] = y[i] = kept_x[i] = kept_y[i] = u[i] = v[i] = sum[i] = 0;
        before = used;

        int folded = 0;
        for (int code; (code = program[at].code) != ADD; at++) {
            if (code <= NEGY) {
                Digits part = code == ABSX || code == NEGX ? x : y;
                // The first digit that is not zero outweighs all later ones, so it has the number's sign.
                const Point value = point_of(part, part, used);
                if (code <= ABSY) folds[step * most_folds + folded++] = (Point){value.x, 0, value.exponent, 0};
                if (code > ABSY || value.x < 0) negate(part, used);
                continue;
            }
            if (code == STORE) {
                EACH(i) vstore8(AT(x, i), 0, kept_x + i), vstore8(AT(y, i), 0, kept_y + i);
                continue;
            }
            if (code == MUL) {  // gives four times the product with s, as (z + s)^2 - (z - s)^2
                combine(u, x, -1, kept_x, re, used), combine(v, y, -1, kept_y, re, used);
                combine(x, x, 1, kept_x, re, used), combine(y, y, 1, kept_y, re, used);
                square(re, im, u, v, sum, yy, used);
                finish(u, re, 0, used), finish(v, im, 0, used);
            }
            if (code == SCALE)
                EACH(i) {
                    double8 real = 0, imaginary = 0;
                    UNROLL for (int k = 0; k < FACTOR_DIGITS; k++) {
                        const double a = program[at].x[k], b = program[at].y[k];
                        real += a * AT(x, i - k) - b * AT(y, i - k), imaginary += b * AT(x, i - k) + a * AT(y, i - k);
                    }
                    vstore8(real, 0, re + i), vstore8(imaginary, 0, im + i);
                }
            else square(re, im, x, y, sum, yy, used);
            finish(x, re, 0, used), finish(y, im, 0, used);
            if (code == MUL) combine(x, x, -1, u, re, used), combine(y, y, -1, v, re, used);
        }
        at = (at + 1) % length;
        EACH(i) vstore8(AT(x, i), 0, re + i), vstore8(AT(y, i), 0, im + i);
        finish(x, re, NUMBER(2), used), finish(y, im, NUMBER(3), used);

        for (; folded < most_folds; folded++) folds[step * most_folds + folded] = (Point){0, 0, 0, 0};
        const Point point = points[step] = point_of(x, y, used);
        logs[1] = point.exponent + 0.5 * log2(point.x * point.x + point.y * point.y);
    }
    *written = step;
}
