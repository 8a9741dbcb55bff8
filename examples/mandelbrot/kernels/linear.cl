// The derivatives of a formula's steps. The host defines MIRRORS as 1 if any step folds or mirrors the plane.
//
// Between its folds such a step is a power of z or of its conjugate. So a derivative by z is a complex factor with a
// flag, `flips`, which says that it multiplies the conjugate. A derivative by c is a sum of those, and so is any real
// linear map. It is kept as its values at 1 and at i. Without mirrors the first says all.
#include "kernels/floatexp.cl"

#define COLUMNS (1 + MIRRORS)
#define EACH_COLUMN(k) _Pragma("unroll") for (int k = 0; k < COLUMNS; k++)
#define FLOATEXP_ZERO ((Floatexp){{0}, ZERO_EXPONENT})
typedef struct { Floatexp at[COLUMNS]; } Linear;

INLINE Complex mirrored(Complex a, bool flips) { return MIRRORS && flips ? (Complex){a.x, -a.y} : a; }

INLINE Floatexp floatexp_mirrored(Floatexp a, bool flips) { return (Floatexp){mirrored(a.m, flips), a.e}; }

// The map c -> w c.
INLINE Linear linear_of(Floatexp w) {
    Linear map;
    EACH_COLUMN(k) map.at[k] = k ? (Floatexp){{-w.m.y, w.m.x}, w.e} : w;
    return map;
}

// map(c), as a product that is not normalised.
INLINE Floatexp applied(Linear map, Floatexp c) {
    if (!MIRRORS) return floatexp_multiply(map.at[0], c);
    const Floatexp x = map.at[0], y = map.at[COLUMNS - 1];
    return floatexp_add((Floatexp){{times(x.m.x, c.m.x), times(x.m.y, c.m.x)}, x.e + c.e},
                        (Floatexp){{times(y.m.x, c.m.y), times(y.m.y, c.m.y)}, y.e + c.e});
}

// The map c -> a map(c) + more(c), with the conjugate of map(c) if it `flips`.
INLINE Linear chained(Floatexp a, bool flips, Linear map, Linear more) {
    EACH_COLUMN(k) map.at[k] = floatexp_add(floatexp_multiply(a, floatexp_mirrored(map.at[k], flips)), more.at[k]);
    return map;
}

INLINE Linear times_real(Linear map, Floatexp factor) {
    EACH_COLUMN(k) map.at[k] = floatexp_multiply(map.at[k], factor);
    return map;
}

INLINE float log_largest(Linear map) { return fmax(log_size(map.at[0]), log_size(map.at[COLUMNS - 1])); }
