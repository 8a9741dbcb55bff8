// A `real` of eight bytes: a double, or where DOUBLES is 0 the sum of two floats, which keeps about 46 bits.
// One float would put a pixel 1,000 from the centre off by 1e-4 of its width. A `rough` is the leading part.

#pragma OPENCL FP_CONTRACT OFF

#if DOUBLES

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double rough;
#define SMALL -60  // log2 of the smallest offset that is iterated without an exponent of its own
#define ONE 1.0
#define RUN 128    // steps without one; a squared derivative grows about 16-fold in each, at most

rough leading(real a) { return a; }
real plus(real a, real b) { return a + b; }
real times(real a, real b) { return a * b; }
real times_plus(real a, real b, real c) { return fma(a, b, c); }
real inverse(real a) { return 1 / a; }
real from_long(long a) { return a; }
rough power_of_two(int e) { return as_double((long)clamp(e + 1023, 0, 2046) << 52); }  // 0 if too small
int exponent_of(rough positive) { return (int)(as_long(positive) >> 52) - 1022; }      // as frexp gives it

#else

typedef float2 real;
typedef float rough;
#define SMALL -38  // so that the low float of its square does not underflow
#define ONE ((real)(1, 0))
#define RUN 16

rough leading(real a) { return a.x; }

real renormalised(float high, float low) {
    float sum = high + low;
    return (real)(sum, low - (sum - high));
}

// The error is small beside the larger operand, though not beside a sum that cancels. That is all we need.
real plus(real a, real b) {
    float sum = a.x + b.x, share = sum - a.x;
    return renormalised(sum, ((a.x - (sum - share)) + (b.x - share)) + (a.y + b.y));
}

real times(real a, real b) {
    float product = a.x * b.x;
    return renormalised(product, fma(a.x, b.y, fma(a.y, b.x, fma(a.x, b.x, -product))));
}

real times_plus(real a, real b, real c) { return plus(times(a, b), c); }

real inverse(real a) {  // one step of Newton's method from a float's
    real guess = (real)(1 / a.x, 0);
    return times_plus(guess, times_plus(-a, guess, ONE), guess);
}

real from_long(long a) { return (real)((float)a, (float)(a - (long)(float)a)); }

rough power_of_two(int e) { return as_float(clamp(e + 127, 0, 254) << 23); }
int exponent_of(rough positive) { return (as_int(positive) >> 23) - 126; }

#endif
