// Complex numbers over real.cl: plain, and `Wide` with one exponent for both parts.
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

INLINE Complex reciprocal(Complex a) {
    real scale = inverse(times_plus(a.x, a.x, times(a.y, a.y)));
    return (Complex){times(a.x, scale), -times(a.y, scale)};
}

INLINE Complex scaled(Complex a, int e) { return (Complex){a.x * power_of_two(e), a.y * power_of_two(e)}; }

INLINE rough norm(Complex a) { return fma(leading(a.x), leading(a.x), leading(a.y) * leading(a.y)); }

// The value is m * 2^e, with the larger part of m in [0.5, 1). Zero has the exponent NOTHING, which loses to
// every other in a sum; two of them can be added without overflow.
typedef struct { Complex m; int e; } Wide;
#define NOTHING (-(1 << 28))

INLINE Wide wide(Complex m, int e) {
    rough x = fabs(leading(m.x)), y = fabs(leading(m.y)), larger = x > y ? x : y;
    int shift = exponent_of(larger);
    return (Wide){scaled(m, -shift), larger > 0 ? clamp(e + shift, NOTHING, -NOTHING) : NOTHING};
}

INLINE Complex plain(Wide a) { return scaled(a.m, a.e); }

INLINE Wide wide_add(Wide a, Wide b) {
    int e = max(a.e, b.e);
    return wide(add(scaled(a.m, a.e - e), scaled(b.m, b.e - e)), e);
}

// Within a factor of four of normal form, which is good enough for an operand of wide_add.
INLINE Wide wide_product(Wide a, Wide b) { return (Wide){multiply(a.m, b.m), a.e + b.e}; }

INLINE Wide doubled(Wide a) { return (Wide){a.m, a.e + 1}; }

INLINE bool smaller(Wide a, Wide b) { return norm(a.m) * power_of_two(2 * clamp(a.e - b.e, -4, 4)) < norm(b.m); }

INLINE float log_size(Wide a) { return a.e + 0.5f * log2(fmax((float)norm(a.m), 0x1p-20f)); }
