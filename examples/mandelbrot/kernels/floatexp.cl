// Complex arithmetic over the `real` of real.cl, in two types. `Complex` is plain. `Floatexp` adds an int exponent,
// shared by both parts, for the offsets and derivatives of deep zooms, which are far outside a double's range.
#include "kernels/real.cl"

#define INLINE static inline __attribute__((always_inline))

typedef struct { real x, y; } Complex;

INLINE Complex add(Complex a, Complex b) { return (Complex){plus(a.x, b.x), plus(a.y, b.y)}; }

INLINE Complex multiply(Complex a, Complex b) {
    return (Complex){times_plus(a.x, b.x, -times(a.y, b.y)), times_plus(a.x, b.y, times(a.y, b.x))};
}

INLINE Complex multiply_add(Complex a, Complex b, Complex c) {
    return (Complex){times_plus(a.x, b.x, times_plus(-a.y, b.y, c.x)),
                     times_plus(a.x, b.y, times_plus(a.y, b.x, c.y))};
}

INLINE Complex times_whole(Complex a, int n) { return (Complex){times(a.x, from_long(n)), times(a.y, from_long(n))}; }

INLINE Complex reciprocal(Complex a) {
    real scale = inverse(times_plus(a.x, a.x, times(a.y, a.y)));
    return (Complex){times(a.x, scale), -times(a.y, scale)};
}

INLINE Complex scaled(Complex a, int e) { return (Complex){a.x * power_of_two(e), a.y * power_of_two(e)}; }

// The squared magnitude, from the leading parts.
INLINE approx norm(Complex a) { return fma(leading(a.x), leading(a.x), leading(a.y) * leading(a.y)); }

// The value is m * 2^e. In normal form the larger part of m is in [0.5, 1). Zero has the exponent ZERO_EXPONENT, which
// is below every other, so that it loses in a sum; two of them can be added without overflow.
typedef struct { Complex m; int e; } Floatexp;
#define ZERO_EXPONENT (-(1 << 28))

INLINE Floatexp normalised(Complex m, int e) {
    approx x = fabs(leading(m.x)), y = fabs(leading(m.y)), larger = x > y ? x : y;
    int shift = exponent_of(larger);
    return (Floatexp){scaled(m, -shift), larger > 0 ? clamp(e + shift, ZERO_EXPONENT, -ZERO_EXPONENT) : ZERO_EXPONENT};
}

INLINE Complex plain(Floatexp a) { return scaled(a.m, a.e); }

INLINE Floatexp floatexp_add(Floatexp a, Floatexp b) {
    int e = max(a.e, b.e);
    return normalised(add(scaled(a.m, a.e - e), scaled(b.m, b.e - e)), e);
}

// The product is not normalised. It is within a factor of four of normal form, which is enough for floatexp_add.
INLINE Floatexp floatexp_multiply(Floatexp a, Floatexp b) { return (Floatexp){multiply(a.m, b.m), a.e + b.e}; }

INLINE Floatexp doubled(Floatexp a) { return (Floatexp){a.m, a.e + 1}; }

INLINE bool smaller(Floatexp a, Floatexp b) {
    return norm(a.m) * power_of_two(2 * clamp(a.e - b.e, -4, 4)) < norm(b.m);
}

INLINE float log_size(Floatexp a) { return a.e + 0.5f * log2(fmax((float)norm(a.m), 0x1p-20f)); }
