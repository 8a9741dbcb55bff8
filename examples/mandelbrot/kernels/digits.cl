// Long complex numbers on a CPU's vectors, for the orbit's kernels. The host defines DIGIT_BITS and MAX_DIGITS.
//
// A number is the sum of digit[i] * BASE^-i, where digit 0 is the whole part. The others are signed, and at most
// BASE / 2 * (1 + 2^-13) in size. A count of digits is a multiple of 4. A kernel's numbers lie in `room`, between zeros.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("nounroll")
#define INLINE static inline __attribute__((always_inline))

typedef struct { double x, y; int exponent; float unused; } Point;
typedef global long *Digits;
typedef ulong4 Vector;  // of digits or columns in two's complement, so that sums may wrap on the way

#define BASE (1L << DIGIT_BITS)
#define NUMBER(k) (room + 8 + (k) * (MAX_DIGITS + 16))
#define AT(a, i) as_ulong4(vload4(0, (a) + (i)))
#define PUT(a, i, vector) vstore4(as_long4((Vector)(vector)), 0, (a) + (i))
#define EACH(i, count) ROLLED for (int i = 0; i < (count); i += 4)

// The whole number that is nearest to x / BASE, and what that leaves of x. AVX2 shifts longs only as unsigned ones.
INLINE Vector quotient(Vector x) { return (x + (1UL << 63) + BASE / 2 >> DIGIT_BITS) - (1UL << 63 - DIGIT_BITS); }
INLINE Vector rest(Vector x) { return (x + BASE / 2 & BASE - 1) - BASE / 2; }

// Each digit hands the digit above it all but its balanced remainder, and gains that of c unless it is null. The whole
// part is too small to hand on anything.
INLINE void carry(Digits to, Digits from, Digits c, int count) {
    EACH(i, count) PUT(to, i, rest(AT(from, i)) + quotient(AT(from, i + 1)) + (c ? AT(c, i) : 0));
}

// Turns columns into digits, and adds c unless it is null. Each pass takes DIGIT_BITS off a column, which has up to 63
// bits with digits of 27, and up to 43 with those of 15. `columns` is overwritten.
INLINE void finish(Digits digits, Digits columns, Digits c, int count) {
    columns[count] = 0;
    carry(columns, columns, c, count);
    if (DIGIT_BITS < 27) carry(columns, columns, 0, count);
    carry(digits, columns, 0, count);
}

// The digits that keep so many bits of fraction, and at least a seed's 120. The columns that a square leaves out add
// up to under BASE^2 units of the last digit, so two more digits cover them.
INLINE int digits_for(int bits) { return (max(bits, 120) / DIGIT_BITS + 4 + 3) / 4 * 4; }

INLINE double leading(Digits a) {
    double sum = 0;
    UNROLL for (int i = 59 / DIGIT_BITS + 1; i >= 0; i--) sum = a[i] + sum * (1.0 / BASE);
    return sum;
}

INLINE Point point_of(Digits x, Digits y, int count) {
    int first = 0;
    while (first < count - 1 && !x[first] && !y[first]) first++;
    return (Point){leading(x + first), leading(y + first), -DIGIT_BITS * first, 0};
}
