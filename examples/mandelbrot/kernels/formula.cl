// One perturbed iteration of the formula, in plain numbers and in floatexp. _iterate/_formula.py and _steps.py are the
// host's side.
//
// Z is a point of the reference orbit, z and c are a pixel's offsets from the reference, and `value` is Z + z.
// The orbit's kernels and reference.cl have the step z^2 + c too, as part of their multiplications of long numbers.
#include "kernels/reference.cl"

// The next offset, and its derivative `a` by the one before. `gain` is |a|^2.
typedef struct { Complex z, a; approx gain; bool flips; } PlainMove;
// The same without c. An offset of up to 2^log_clearance crosses no fold.
typedef struct { Floatexp z, a; bool flips; float log_clearance; } Move;

#ifndef PHASES

// The next offset is (2 Z + z) z + c. `size` is |value|^2.
INLINE PlainMove plain_move(Complex Z, Complex z, Complex value, approx size, Complex c, Cursor at, Orbit orbit) {
    return (PlainMove){multiply_add(add((Complex){Z.x * 2, Z.y * 2}, z), z, c), {value.x * 2, value.y * 2}, 4 * size};
}

INLINE Move floatexp_move(Floatexp Z, Floatexp z, Floatexp value, Cursor at, Orbit orbit) {
    return (Move){floatexp_multiply(floatexp_add(Z, value), z), doubled(value), false, INFINITY};
}

INLINE int degree_at(Cursor at, int later) { return 2; }

#else

// For any other formula, the host defines STEPS as a case for each phase, with its steps in these words:
//   MIRROR(part)   negates x or y.
//   FOLD(part, k)  takes its size. Fold k of the orbit's step has that part of Z, rounded from full precision, since it
//                  may be as small as the offset.
//   TURN(x, y)     multiplies by a constant.
//   POWER(d)       raises to a power. The offset is z times the sum of Z^k value^(d - 1 - k), in which nothing cancels.

INLINE int degree_at(Cursor at, int later) {
    const int degrees[] = {DEGREES};
    return degrees[(at.phase + PHASES + later) % PHASES];
}

// Gives |X + x| - |X| by cases on the signs, so that it is exact unless the fold is crossed. Returns whether X + x < 0.
INLINE bool fold(real X, real *x) {
    const bool below = leading(plus(X, *x)) < 0;
    if (below != leading(X) < 0) *x = plus(X * 2, *x);
    if (below) *x = -*x;
    return below;
}

INLINE real size_of(real X) { return leading(X) < 0 ? -X : X; }

INLINE PlainMove plain_move(Complex Z, Complex z, Complex value, approx size, Complex c, Cursor at, Orbit orbit) {
    Complex a = {ONE, 0};
    bool flips = false;
#define MIRROR(part) Z.part = -Z.part, z.part = -z.part, a.part = -a.part, flips = !flips;
#define FOLD(part, k)                                                                               \
    {                                                                                               \
        const Point stored = orbit.folds[at.m * FOLDS + k];                                         \
        const real X = stored.m.x * power_of_two(stored.e);                                         \
        if (fold(X, &z.part)) a.part = -a.part, flips = !flips;                                     \
        Z.part = size_of(X);                                                                        \
    }
#define TURN(x, y)                                                                                  \
    {                                                                                               \
        const Complex turn = {ONE * x, ONE * y};                                                    \
        Z = multiply(Z, turn), z = multiply(z, turn), a = multiply(a, turn);                        \
    }
#define POWER(d)                                                                                    \
    {                                                                                               \
        Complex raised = value = add(Z, z), sum = add(Z, value), next = multiply(Z, Z);             \
        _Pragma("unroll") for (int k = 2; k < d; k++)                                               \
            raised = multiply(raised, value), sum = multiply_add(sum, Z, raised), next = multiply(next, Z); \
        Z = next, z = multiply(sum, z), a = multiply(times_whole(raised, d), a);                    \
    }
    switch (at.phase) { STEPS }
    return (PlainMove){add(z, c), a, norm(a), flips};
}
#undef MIRROR
#undef FOLD
#undef TURN
#undef POWER

INLINE Floatexp product(Floatexp a, Floatexp b) { return normalised(multiply(a.m, b.m), a.e + b.e); }

INLINE Move floatexp_move(Floatexp Z, Floatexp z, Floatexp value, Cursor at, Orbit orbit) {
    Floatexp a = {{ONE, 0}, 0};
    bool flips = false;
    float log_clearance = INFINITY;
#define MIRROR(part) Z.m.part = -Z.m.part, z.m.part = -z.m.part, a.m.part = -a.m.part, flips = !flips;
// X is brought to the scale of z. Where it is far larger or smaller, only its sign counts.
#define FOLD(part, k)                                                                               \
    {                                                                                               \
        const Point stored = orbit.folds[at.m * FOLDS + k];                                         \
        const Floatexp X = normalised(stored.m, stored.e);                                          \
        log_clearance = fmin(log_clearance, log_size(X) - log_size(a));                             \
        real x = z.m.part;                                                                          \
        if (fold(X.m.x * power_of_two(clamp(X.e - z.e, -100, 8)), &x)) a.m.part = -a.m.part, flips = !flips; \
        z.m.part = x, Z.m.part = size_of(X.m.x) * power_of_two(X.e - Z.e);                          \
    }
#define TURN(x, y)                                                                                  \
    {                                                                                               \
        const Floatexp turn = {{ONE * x, ONE * y}, 0};                                              \
        Z = product(Z, turn), z = product(z, turn), a = product(a, turn);                           \
    }
#define POWER(d)                                                                                    \
    {                                                                                               \
        Floatexp raised = value = floatexp_add(Z, z), sum = floatexp_add(Z, value), next = product(Z, Z); \
        for (int k = 2; k < d; k++) {                                                               \
            raised = product(raised, value), next = product(next, Z);                               \
            sum = floatexp_add(floatexp_multiply(sum, Z), raised);                                  \
        }                                                                                           \
        Z = next, z = product(sum, z), a = product((Floatexp){times_whole(raised.m, d), raised.e}, a); \
    }
    switch (at.phase) { STEPS }
    return (Move){z, a, flips, log_clearance};
}

#endif
