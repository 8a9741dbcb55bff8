// Iterates the reference orbit of any formula, as orbit.cl does that of z^2 + c. The formula is a list of
// instructions, so that one kernel serves all. _iterate/_formula_steppers.py launches it, and defines ESCAPE_RADIUS and
// FACTOR_DIGITS.
#include "kernels/schoolbook.cl"

enum { ABSX, ABSY, NEGX, NEGY, STORE, SQR, MUL, SCALE, ADD };
// `degree` is that of the instruction's phase. SCALE multiplies by the constant x + y i.
typedef struct { int x[FACTOR_DIGITS], y[FACTOR_DIGITS], code, degree; } Instruction;

// log2 of the size to which a power may grow, so that what MUL squares fits the whole part. A larger one escapes.
#define LOG_POWER 9

INLINE void negate(Digits a, int used) { EACH(i, used) PUT(a, i, -AT(a, i)); }

// Gives the digits of a + b, or of a - b.
INLINE void combine(Digits to, Digits a, const bool minus, Digits b, Digits scratch, int used) {
    EACH(i, used) PUT(scratch, i, minus ? AT(a, i) - AT(b, i) : AT(a, i) + AT(b, i));
    scratch[used] = 0;
    carry(to, scratch, 0, used);
}

// `room` begins with x, y, cx and cy, each of `count` digits, and `logs` holds log2 of the gain and of |z|. The kernel
// starts at instruction `at` of `length`, and writes up to `steps` points, each with `most_folds` places for its folds.
// It stops after a point that has escaped, and before a step whose power would be too large.
kernel void step_orbit(int items, int count, int bits, int steps, global const Instruction *program, int length, int at,
                       int most_folds, global long *room, global double *logs, global Point *points,
                       global Point *folds, global int *written) {
    if (get_global_id(0)) return;
    Digits x = NUMBER(0), y = NUMBER(1), kept_x = NUMBER(4), kept_y = NUMBER(5), u = NUMBER(6), v = NUMBER(7),
           sum = NUMBER(8), re = NUMBER(9), im = NUMBER(10), yy = NUMBER(11);
    int step = 0, before = count;
    for (; step < steps && logs[1] <= log2((double)ESCAPE_RADIUS) && program[at].degree * logs[1] < LOG_POWER; step++) {
        const int degree = program[at].degree;
        logs[0] = fmax(logs[0] + log2((float)degree) + (degree - 1) * logs[1], 0);
        const int used = min(count, digits_for(bits - (int)logs[0]));
        for (int i = used; i < before; i++) x[i] = y[i] = 0;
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
                EACH(i, used) PUT(kept_x, i, AT(x, i)), PUT(kept_y, i, AT(y, i));
                continue;
            }
            if (code == MUL) {  // gives four times the product with s, as (z + s)^2 - (z - s)^2
                combine(u, x, true, kept_x, re, used), combine(v, y, true, kept_y, re, used);
                combine(x, x, false, kept_x, re, used), combine(y, y, false, kept_y, re, used);
                square(re, im, u, v, sum, yy, used);
                finish(u, re, 0, used), finish(v, im, 0, used);
            }
            if (code == SCALE)
                EACH(i, used) {
                    Vector real = 0, imaginary = 0;
                    UNROLL for (int k = 0; k < FACTOR_DIGITS; k++) {
                        const Vector a = everywhere(program[at].x[k]), b = everywhere(program[at].y[k]);
                        real += times(a, AT(x, i - k)) - times(b, AT(y, i - k));
                        imaginary += times(b, AT(x, i - k)) + times(a, AT(y, i - k));
                    }
                    PUT(re, i, real), PUT(im, i, imaginary);
                }
            else square(re, im, x, y, sum, yy, used);
            finish(x, re, 0, used), finish(y, im, 0, used);
            if (code == MUL) combine(x, x, true, u, re, used), combine(y, y, true, v, re, used);
        }
        at = (at + 1) % length;
        EACH(i, used) PUT(re, i, AT(x, i)), PUT(im, i, AT(y, i));
        finish(x, re, NUMBER(2), used), finish(y, im, NUMBER(3), used);

        for (; folded < most_folds; folded++) folds[step * most_folds + folded] = (Point){0, 0, 0, 0};
        const Point point = points[step] = point_of(x, y, used);
        logs[1] = point.exponent + 0.5 * log2(point.x * point.x + point.y * point.y);
    }
    *written = step;
}
