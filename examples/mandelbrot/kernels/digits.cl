// Long complex numbers on a CPU's vectors of doubles, for the orbit's kernels.
// The host defines DIGIT_BITS and MAX_DIGITS.
//
// A number is the sum of digit[i] * BASE^-i, where digit 0 is the whole part. The others are signed, and at most
// BASE / 2 + 2 in size. A count of digits is a multiple of 8. A kernel's numbers lie in `room`, between zeros.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define UNROLL _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))

typedef struct { double x, y; int exponent; float unused; } Point;
typedef global double *Digits;

#define BASE (double)(1 << DIGIT_BITS)
#define NUMBER(k) (room + 8 + (k) * (MAX_DIGITS + 16))
#define AT(a, i) vload8(0, (a) + (i))

// The whole number that is nearest to x / unit, for a power of two, and what that leaves of x.
INLINE double8 quotient(double8 x, double unit) { return x * (1 / unit) + 0x1.8p52 - 0x1.8p52; }
INLINE double8 rest(double8 x, double unit) { return x - quotient(x, unit) * unit; }

// Each digit hands the digit above it all but its balanced remainder. The whole part is too small to hand on anything.
INLINE void carry(Digits to, Digits from, int count) {
    for (int i = 0; i < count; i += 8) vstore8(rest(AT(from, i), BASE) + quotient(AT(from, i + 1), BASE), 0, to + i);
}

// Turns columns into digits, and adds c unless it is null. A column spans three digits. `columns` is overwritten.
INLINE void finish(Digits digits, Digits columns, Digits c, int count) {
    vstore8(0, 0, columns + count);
    for (int i = 0; i < count; i += 8) {
        const double8 middle = quotient(rest(AT(columns, i + 1), BASE * BASE), BASE);
        const double8 high = quotient(AT(columns, i + 2), BASE * BASE);
        vstore8(rest(AT(columns, i), BASE) + middle + high + (c ? AT(c, i) : 0), 0, columns + i);
    }
    carry(digits, columns, count);
}

// The digits that keep so many bits of fraction. The columns that a square leaves out add up to under BASE^2 units of
// the last digit, so two more digits cover them.
INLINE int digits_for(int bits) { return (max(bits, 0) / DIGIT_BITS + 4 + 7) / 8 * 8; }

INLINE double leading(Digits a) {
    double sum = 0;
    UNROLL for (int i = 59 / DIGIT_BITS + 1; i >= 0; i--) sum = a[i] + sum / BASE;
    return sum;
}

INLINE Point point_of(Digits x, Digits y, int count) {
    int first = 0;
    while (first < count - 1 && !x[first] && !y[first]) first++;
    return (Point){leading(x + first), leading(y + first), -DIGIT_BITS * first, 0};
}
