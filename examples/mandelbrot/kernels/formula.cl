// The formula z -> z^2 + c as pixels iterate it: its step, its perturbed step and its derivatives, each in the
// number types that need it. _iterate/_formula.py is the host's side.
//
// Z is a point of the reference orbit, z and c are a pixel's offsets from the reference, and `value` is Z + z.
// orbit.cl, orbit_ntt.cl and reference.cl have the step too, as part of their multiplications of long numbers,
// and first_level in bla.cl has its expansion in z.
#include "kernels/floatexp.cl"

// One step of a whole value, with no reference. Here `c` is the whole point.
INLINE Floatexp formula_step(Floatexp value, Floatexp c) { return floatexp_add(floatexp_multiply(value, value), c); }

// The next offset is (2 Z + z) z + c.
INLINE Floatexp perturbed_floatexp(Floatexp Z, Floatexp value, Floatexp z, Floatexp c) {
    return floatexp_add(floatexp_multiply(floatexp_add(Z, value), z), c);
}

INLINE Complex perturbed_plain(Complex Z, Complex z, Complex c) {
    return multiply_add(add((Complex){Z.x * 2, Z.y * 2}, z), z, c);
}

// The next derivative by the pixel's position is 2 value dzdc + dc, where dc is the derivative of c itself.
INLINE Floatexp dzdc_floatexp(Floatexp value, Floatexp dzdc, Floatexp dc) {
    return floatexp_add(floatexp_multiply(doubled(value), dzdc), dc);
}

INLINE Complex dzdc_plain(Complex value, Complex dzdc, Complex dc) {
    return multiply_add((Complex){value.x * 2, value.y * 2}, dzdc, dc);
}

// A step multiplies the squared interior derivative by |2 value|^2. `size` is |value|^2.
INLINE approx dzdz_factor_plain(approx size) { return 4 * size; }

// For a floatexp that factor is norm(value.m) times 2 to this power.
INLINE int dzdz_factor_exponent(Floatexp value) { return 2 * value.e + 2; }
