// The square of a long complex number of digits.cl, by schoolbook sums. With at most 1,000 digits of 27 bits, a column
// of either part stays below 2^63.
#include "kernels/digits.cl"

// Products of the signed low halves of the lanes, which is one instruction. `everywhere` fills the high halves too,
// since that is a plain load, where extending the sign takes five instructions.
INLINE Vector times(Vector a, Vector b) { return as_ulong4((as_long4(a << 32) >> 32) * (as_long4(b << 32) >> 32)); }
INLINE Vector everywhere(int digit) { return as_ulong4((int8)digit); }

// Gives `vectors` vectors of the columns of a^2, from `first` on, which is a multiple of 4. Row i is digit i times the
// digits above it, and counts twice.
INLINE void block(Digits columns, Digits a, int first, const int vectors) {
    const int middle = first >> 1;
    Vector sums[4] = {0};
    ROLLED for (int i = 0; i < (middle & 15); i++)
        UNROLL for (int k = 0; k < vectors; k++) sums[k] += times(everywhere(a[i]), AT(a, first - i + 4 * k));
    // Rows that are 4 apart read the same vectors, for neighbouring sums.
    Digits rows = a + (middle & 15), digits = a + first - (middle & 15);
    ROLLED for (; rows < digits; rows += 16, digits -= 16)
        ROLLED for (long i = 0; i < 4; i++)
            UNROLL for (int k = 0; k < vectors; k++)
                UNROLL for (int r = 0; r < 4; r++)
                    sums[k] += times(everywhere(rows[i + 4 * r]), AT(digits, 4 * (k - r) - i));
    // These rows begin within the block.
    UNROLL for (int r = 0; r < 2 * vectors; r++)
        UNROLL for (int k = r / 2; k < vectors; k++) {
            const Vector above = as_ulong4((long4)(0, 1, 2, 3) > 2 * r - 4 * k);
            sums[k] += times(everywhere(a[middle + r]), AT(a, middle - r + 4 * k) & above);
        }
    UNROLL for (int k = 0; k < vectors; k++) {
        const Vector diagonal = (Vector)(a[middle + 2 * k], 0, a[middle + 2 * k + 1], 0);
        PUT(columns, first + 4 * k, 2 * sums[k] + times(diagonal, diagonal));
    }
}

static __attribute__((noinline)) void real_square(Digits columns, Digits a, int count) {
    // A narrow block loads more for each product, so it takes the shortest columns.
    UNROLL for (int vectors = 1; vectors < 4; vectors++)
        if ((count & 15) == 4 * vectors) block(columns, a, 0, vectors);
    ROLLED for (int first = count & 15; first < count; first += 16) block(columns, a, first, 4);
}

// Gives the columns of both parts of (x + y i)^2, from three squares that are each half the work of a product: x^2, y^2
// and (x + y)^2. The last may wrap, which the differences undo. `sum` and `yy` are scratch.
INLINE void square(Digits re, Digits im, Digits x, Digits y, Digits sum, Digits yy, int count) {
    EACH(i, count) PUT(sum, i, AT(x, i) + AT(y, i));
    real_square(re, x, count), real_square(yy, y, count), real_square(im, sum, count);
    EACH(i, count) {
        const Vector of_x = AT(re, i), of_y = AT(yy, i);
        PUT(re, i, of_x - of_y), PUT(im, i, AT(im, i) - of_x - of_y);
    }
}
