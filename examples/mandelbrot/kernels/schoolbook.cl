// The square of a long complex number of digits.cl, by schoolbook sums. With fewer than 1,000 digits of 22 bits, a
// column of either part stays below 2^53, so all sums are exact.
#include "kernels/digits.cl"

// Gives half of each column of a^2, for `vectors` vectors of columns from `first` on, which is a multiple of 8.
// Row i is digit i times the digits above it, and times half of itself.
INLINE void block(Digits columns, Digits a, int first, const int vectors) {
    double8 sums[4] = {0};
    for (int i = 0; i < first / 2 % 16; i++)
        UNROLL for (int k = 0; k < vectors; k++) sums[k] += a[i] * AT(a, first - i + 8 * k);
    // Rows that are 8 apart read the same vectors, for neighbouring sums.
    for (int rows = first / 2 % 16; rows < first / 2; rows += 16)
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

static __attribute__((noinline)) void half_square(Digits columns, Digits a, int count) {
    // A narrow block has too few sums to hide the latency of an FMA, so it takes the shortest columns.
    UNROLL for (int vectors = 1; vectors < 4; vectors++)
        if (count % 32 == 8 * vectors) block(columns, a, 0, vectors);
    for (int first = count % 32; first < count; first += 32) block(columns, a, first, 4);
}

// Gives the columns of both parts of (x + y i)^2, from three squares that are each half the work of a product: x^2, y^2
// and (x + y)^2. `sum` and `yy` are scratch.
INLINE void square(Digits re, Digits im, Digits x, Digits y, Digits sum, Digits yy, int count) {
    for (int i = 0; i <= count; i += 8) vstore8(AT(x, i) + AT(y, i), 0, re + i);
    carry(sum, re, count);
    half_square(re, x, count), half_square(yy, y, count), half_square(im, sum, count);
    for (int i = 0; i < count; i += 8) {
        const double8 of_x = AT(re, i), of_y = AT(yy, i);
        vstore8(2 * (of_x - of_y), 0, re + i), vstore8(2 * (AT(im, i) - of_x - of_y), 0, im + i);
    }
}
