// The square of a long complex number of digits.cl, by one complex FFT and its inverse.
//
// The digits x + y i are the coefficients of a polynomial in X, and four neighbours make one of Y = X^4. It is squared
// modulo Y^(rows length) - 1, for 4 to 7 rows whose length is a power of two. The factors of that modulus are the nodes
// of a heap: node k is Y^m - root(k). Nodes `rows` to 2 rows - 1 have m = length, and the children 2 k and 2 k + 1 have
// half of m and the two square roots. A leaf is X^4 - root(k).
//
// With roots that are off by 8 ulps, a level adds a relative error of under 12 * 2^-53 in the 2-norm, and the sums over
// rows one of 33 * 2^-53. Those count twice on the way there, and once on the way back. So by Cauchy-Schwarz, a column
// is off by under 2^-43.9 of the sum of the squares of all digits. For 12,288 digits of 15 bits that is 0.41, and so
// rounding gives the exact column.
#include "kernels/digits.cl"

#define FEWEST_ROWS 4
#define NODES (MAX_DIGITS + 8)  // in each heap; the 8 keep their starts in different sets of the cache

typedef struct { double4 x, y; } Four;
typedef struct { global const double *x, *y; } Roots;

INLINE Four root(Roots roots, int node) { return (Four){roots.x[node], roots.y[node]}; }
INLINE Four conjugate(Four a) { return (Four){a.x, -a.y}; }
INLINE Four times(Four a, Four b) { return (Four){a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
INLINE Four plus_product(Four sum, Four a, Four b) {
    return (Four){sum.x + a.x * b.x - a.y * b.y, sum.y + a.x * b.y + a.y * b.x};
}

// Takes a + b Y^m to its residues modulo Y^m - w and Y^m + w.
INLINE void split(Four *a, Four *b, Four w) {
    const Four sum = plus_product(*a, *b, w);
    *b = (Four){2 * a->x - sum.x, 2 * a->y - sum.y}, *a = sum;
}

// Undoes that, but for a factor of 2.
INLINE void join(Four *a, Four *b, Four w) {
    const Four difference = {a->x - b->x, a->y - b->y};
    *a = (Four){a->x + b->x, a->y + b->y}, *b = times(difference, conjugate(w));
}

// Takes one level, or two, of every node of a row. The nodes have `span` coefficients, and are numbered from `node`.
INLINE void levels(global Four *row, int length, int span, int node, Roots roots, const int count, const bool forward) {
    const int apart = span >> count;
    for (global Four *at = row; at < row + length; at += span, node++) {
        const Four w = root(roots, 2 * node), low = root(roots, 2 * count * node), high = {-low.y, low.x};
        for (int i = 0; i < apart; i++) {
            Four a[4];
            UNROLL for (int k = 0; k < 2 * count; k++) a[k] = at[i + k * apart];
            if (forward) UNROLL for (int k = 0; k < count; k++) split(a + k, a + k + count, w);
            if (count == 2 && forward) split(a, a + 1, low), split(a + 2, a + 3, high);
            if (count == 2 && !forward) join(a, a + 1, low), join(a + 2, a + 3, high);
            if (!forward) UNROLL for (int k = 0; k < count; k++) join(a + k, a + k + count, w);
            UNROLL for (int k = 0; k < 2 * count; k++) at[i + k * apart] = a[k];
        }
    }
}

#define TRANSPOSE(to, from, part)                                                                   \
    UNROLL for (int k = 0; k < 2; k++) {                                                            \
        const double4 even = (double4)(k ? from[0].part.hi : from[0].part.lo, k ? from[2].part.hi : from[2].part.lo); \
        const double4 odd = (double4)(k ? from[1].part.hi : from[1].part.lo, k ? from[3].part.hi : from[3].part.lo);  \
        to[2 * k].part = (double4)(even.s0, odd.s0, even.s2, odd.s2);                               \
        to[2 * k + 1].part = (double4)(even.s1, odd.s1, even.s3, odd.s3);                           \
    }

// Squares four leaves, from this node on, each in a lane of its own.
INLINE void square_leaves(global Four *leaves, int node, Roots roots) {
    const Four w = {vload4(0, roots.x + node), vload4(0, roots.y + node)};
    Four a[4], c[4];
    TRANSPOSE(a, leaves, x) TRANSPOSE(a, leaves, y)
    const Four twice_0 = {2 * a[0].x, 2 * a[0].y}, twice_1 = {2 * a[1].x, 2 * a[1].y};
    const Four last = times(a[3], w), twice_2 = {2 * a[2].x, 2 * a[2].y};
    c[0] = plus_product(plus_product(times(a[0], a[0]), times(a[2], a[2]), w), twice_1, last);
    c[1] = plus_product(times(twice_0, a[1]), twice_2, last);
    c[2] = plus_product(plus_product(times(a[1], a[1]), twice_0, a[2]), a[3], last);
    c[3] = plus_product(times(twice_0, a[3]), twice_1, a[2]);
    TRANSPOSE(leaves, c, x) TRANSPOSE(leaves, c, y)
}

// Squares the residue of a top node, and leaves it times its length.
static __attribute__((noinline)) void square_row(global Four *row, int length, int node, Roots roots) {
    const int odd = ~clz(length) & 1;
    if (odd) levels(row, length, length, node, roots, 1, true);
    for (int span = length >> odd; span > 1; span /= 4) levels(row, length, span, length / span * node, roots, 2, true);
    for (int i = 0; i < length; i += 4) square_leaves(row + i, length * node + i, roots);
    for (int span = 4; span <= length; span *= 4) levels(row, length, span, length / span * node, roots, 2, false);
    if (odd) levels(row, length, length, node, roots, 1, false);
}

// Adding this to a whole number below 2^51 leaves the number in the low bits of the double.
#define MAGIC 0x1.8p52
INLINE double4 as_reals(Vector digits) { return as_double4(digits + as_ulong(MAGIC)) - MAGIC; }
INLINE Vector rounded(double4 columns, double scale) { return as_ulong4(columns * scale + MAGIC) - as_ulong(MAGIC); }

// The number fills `parts` stretches of a row's length, and only so many of its square are wanted.
INLINE void square_in_rows(Digits re, Digits im, Digits x, Digits y, global Four *work, Roots roots, int length,
                           const int rows) {
    const int parts = (rows + 1) / 2;
#define POWER(j, k) root(roots, rows + (j) * (k) % rows)
#define DIGITS(k) (Four){as_double4(AT(re, 4 * (i + (k) * length))), as_double4(AT(im, 4 * (i + (k) * length)))}
    EACH(i, 4 * parts * length) PUT(re, i, as_ulong4(as_reals(AT(x, i)))), PUT(im, i, as_ulong4(as_reals(AT(y, i))));
    for (int j = 0; j < rows; j++) {
        for (int i = 0; i < length; i++) {
            Four sum = DIGITS(0);
            UNROLL for (int k = 1; k < parts; k++) sum = plus_product(sum, DIGITS(k), POWER(j, k));
            work[j * length + i] = sum;
        }
        square_row(work + j * length, length, rows + j, roots);
    }
    const double scale = 1.0 / (rows * length);
    for (int i = 0; i < length; i++)
        UNROLL for (int k = 0; k < parts; k++) {
            Four sum = work[i];
            UNROLL for (int j = 1; j < rows; j++) {
                const Four term = work[j * length + i];
                if (j * k % rows) sum = plus_product(sum, term, conjugate(POWER(j, k)));
                else sum.x += term.x, sum.y += term.y;
            }
            PUT(re, 4 * (i + k * length), rounded(sum.x, scale)), PUT(im, 4 * (i + k * length), rounded(sum.y, scale));
        }
}

// Gives the columns of both parts of (x + y i)^2. `table` has the real and the imaginary parts of the roots, for each
// count of rows in turn. `work` takes the room of four numbers.
INLINE void square(Digits re, Digits im, Digits x, Digits y, global Four *work, global const double *table, int count) {
    int length = 4;
    while (7 * length < count / 2) length *= 2;
    const int rows = max(FEWEST_ROWS, (count / 2 - 1) / length + 1);
    const Roots roots = {table + 2 * (rows - FEWEST_ROWS) * NODES, table + (2 * (rows - FEWEST_ROWS) + 1) * NODES};
    UNROLL for (int k = FEWEST_ROWS; k < 8; k++)
        if (rows == k) square_in_rows(re, im, x, y, work, roots, length, k);
}
