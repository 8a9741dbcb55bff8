// Long complex numbers on a CPU's vectors of doubles, for the orbit's kernels. The host defines DIGIT_BITS (22) and
// MAX_DIGITS.
//
// A number is the sum of digit[i] * 2^(-DIGIT_BITS * i), where digit 0 is the whole part. The others are signed, and
// at most 2^21 + 2 in size. So with under 1,000 digits, a column of either part of z^2 stays below 2^53, and all sums
// are exact. A count of digits is a multiple of 8.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define UNROLL _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))

typedef struct { double x, y; int exponent; float unused; } Point;

#define BASE (double)(1 << DIGIT_BITS)
#define ROOM (MAX_DIGITS + 8)  // reads go up to two digits past those in use, where there are zeros
#define AT(a, i) vload8(0, (a) + (i))

// The multiple of `unit`, a power of two, that is nearest to x.
INLINE double8 nearest(double8 x, double unit) { return x + 0x1.8p52 * unit - 0x1.8p52 * unit; }

// Gives half of each column of a^2, for `vectors` vectors of columns from `first` on, which is a multiple of 32.
// Row i is digit i times the digits above it, and times half of itself.
INLINE void block(double *columns, const double *a, int first, const int vectors) {
    double8 sums[4] = {0};
    // Rows that are 8 apart read the same vectors, for neighbouring sums.
    for (int rows = 0; rows < first / 2; rows += 16)
        for (int i = rows; i < rows + 8; i++)
            UNROLL for (int k = -1; k < vectors; k++) {
                const double8 digits = AT(a, first - i + 8 * k);
                if (k >= 0) sums[k] += a[i] * digits;
                if (k < vectors - 1) sums[k + 1] += a[i + 8] * digits;
            }
    // These rows begin within the block.
    UNROLL for (int r = 0; r < 4 * vectors; r++) {
        const double8 ahead = (double8)(0, 1, 2, 3, 4, 5, 6, 7) - 2 * r % 8, shares = clamp(ahead + 0.5, 0.0, 1.0);
        UNROLL for (int k = r / 4; k < vectors; k++)
            sums[k] += (k == r / 4 ? shares : 1) * a[first / 2 + r] * AT(a, first / 2 - r + 8 * k);
    }
    UNROLL for (int k = 0; k < vectors; k++) vstore8(sums[k], 0, columns + first + 8 * k);
}

static __attribute__((noinline)) void half_square(double *columns, const double *a, int count) {
    int first = 0;
    for (; first + 24 < count; first += 32) block(columns, a, first, 4);
    if (count - first == 24) block(columns, a, first, 3);
    if (count - first == 16) block(columns, a, first, 2);
    if (count - first == 8) block(columns, a, first, 1);
}

// Each digit hands the digit above it all but its balanced remainder. The whole part is too small to hand on anything.
INLINE void carry(double *to, const double *from, int count) {
    for (int i = 0; i < count; i += 8) {
        const double8 own = AT(from, i);
        vstore8(own - nearest(own, BASE) + nearest(AT(from, i + 1), BASE) / BASE, 0, to + i);
    }
}

// Turns columns into digits, and adds c unless it is null. A column spans three digits. `columns` is overwritten.
INLINE void finish(double *digits, double *columns, global const double *c, int count) {
    vstore8(0, 0, columns + count);
    for (int i = 0; i < count; i += 8) {
        const double8 own = AT(columns, i), next = AT(columns, i + 1);
        const double8 middle = nearest(next - nearest(next, BASE * BASE), BASE) / BASE;
        const double8 high = nearest(AT(columns, i + 2), BASE * BASE) / (BASE * BASE);
        vstore8(own - nearest(own, BASE) + middle + high + (c ? AT(c, i) : 0), 0, columns + i);
    }
    carry(digits, columns, count);
}

// Gives the columns of both parts of (x + y i)^2, from three squares that are each half the work of a product: x^2, y^2
// and (x + y)^2. `sum` and `yy` are scratch.
INLINE void square(double *re, double *im, const double *x, const double *y, double *sum, double *yy, int count) {
    for (int i = 0; i <= count; i += 8) vstore8(AT(x, i) + AT(y, i), 0, re + i);
    carry(sum, re, count);
    half_square(re, x, count), half_square(yy, y, count), half_square(im, sum, count);
    for (int i = 0; i < count; i += 8) {
        const double8 of_x = AT(re, i), of_y = AT(yy, i);
        vstore8(2 * (of_x - of_y), 0, re + i), vstore8(2 * (AT(im, i) - of_x - of_y), 0, im + i);
    }
}

// The digits that keep so many bits of fraction. The columns that a square leaves out add up to under 2^32 units of
// the last digit, so two more digits cover them.
INLINE int digits_for(int bits) { return (max(bits, 0) / DIGIT_BITS + 4 + 7) / 8 * 8; }

INLINE double leading(const double *a) { return a[0] + (a[1] + (a[2] + a[3] / BASE) / BASE) / BASE; }

INLINE Point point_of(const double *x, const double *y, int count) {
    int first = 0;
    while (first < count - 1 && !x[first] && !y[first]) first++;
    return (Point){leading(x + first), leading(y + first), -DIGIT_BITS * first, 0};
}
