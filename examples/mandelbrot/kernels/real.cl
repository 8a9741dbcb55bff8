// Defines `real`, the eight-byte number in which pixels are iterated. It is a double if the host defines DOUBLES as 1.
// Otherwise it is a float-float, an unevaluated sum of two floats with about 46 bits, for GPUs whose doubles are slow
// or missing. A single float would misplace a pixel that is 1,000 pixels from the centre by 1e-4 of its width.
//
// `approx` is the leading part of a real, which is enough for magnitudes and comparisons.

#pragma OPENCL FP_CONTRACT OFF

#if DOUBLES

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double approx;
#define RANGE 1000  // of exponents, either way
#define SQUARE_SMALL -60  // log2 of the smallest offset that is iterated as a plain number, and not as a floatexp
#define ONE 1.0
#define PLAIN_STEPS 128  // between normalisations; a squared derivative grows at most about 16-fold in each

approx leading(real a) { return a; }
real plus(real a, real b) { return a + b; }
real times(real a, real b) { return a * b; }
real times_plus(real a, real b, real c) { return fma(a, b, c); }
real inverse(real a) { return 1 / a; }
real from_long(long a) { return a; }
approx power_of_two(int e) { return as_double((long)clamp(e + 1023, 0, 2046) << 52); }  // 0 if too small
int exponent_of(approx positive) { return (int)(as_long(positive) >> 52) - 1022; }      // as frexp gives it

#else

typedef float2 real;
typedef float approx;
#define RANGE 120
#define SQUARE_SMALL -38  // so that the low float of its square does not underflow
#define ONE ((real)(1, 0))
#define PLAIN_STEPS 16

approx leading(real a) { return a.x; }

real renormalised(float high, float low) {
    float sum = high + low;
    return (real)(sum, low - (sum - high));
}

// This is the "sloppy" sum: its error is small relative to the larger operand, but not to a sum that cancels.
// Perturbation needs no more.
real plus(real a, real b) {
    float sum = a.x + b.x, share = sum - a.x;
    return renormalised(sum, ((a.x - (sum - share)) + (b.x - share)) + (a.y + b.y));
}

real times(real a, real b) {
    float product = a.x * b.x;
    return renormalised(product, fma(a.x, b.y, fma(a.y, b.x, fma(a.x, b.x, -product))));
}

real times_plus(real a, real b, real c) { return plus(times(a, b), c); }

real inverse(real a) {  // one step of Newton's method from a float's reciprocal
    real guess = (real)(1 / a.x, 0);
    return times_plus(guess, times_plus(-a, guess, ONE), guess);
}

real from_long(long a) { return (real)((float)a, (float)(a - (long)(float)a)); }

approx power_of_two(int e) { return as_float(clamp(e + 127, 0, 254) << 23); }
int exponent_of(approx positive) { return (as_int(positive) >> 23) - 126; }

#endif

// A power of degree d takes an offset, and a squared derivative, about 2 d times as far toward the ends of the range.
#ifdef PHASES
#define SMALL max(SQUARE_SMALL, -3 * RANGE / (8 * MOST_DEGREE))
#else
#define SMALL SQUARE_SMALL
#endif
