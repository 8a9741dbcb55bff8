// Exact products of 52-bit limbs that are held in doubles, for a GPU with fast ones. A number has PARTS blocks of BLOCK
// limbs.
//
// Three floating-point operations give the low and the high 52 bits of a product (Emmart, Zheng and Weems, 2018). That
// takes twice as long as a product of 32-bit words, for 2.6 times the work. Each half is read from the bits of a
// double, so it comes with that double's exponent field above it: a constant, called its bias. Columns of halves are
// summed as 64-bit integers, which hold 2,048 of them, so carries are delayed.
#define PARTS (LIMBS / BLOCK)

#define LOW_BIAS as_ulong(0x1p52)
#define HIGH_BIAS as_ulong(0x1p104)

// Splits x y into its two halves, each with its bias. The ulp of 2^104 + x y is 2^52, so rounded down, the mantissa of
// that sum is the high half. What was cut off is the low half, and with 2^52 added that is a mantissa too.
INLINE void OWN(halves)(double x, double y, ulong *low, ulong *high) {
    double sum;
#if PTX
    asm("fma.rz.f64 %0,%1,%2,%3;" : "=d"(sum) : "d"(x), "d"(y), "d"(0x1p104));
#else
    sum = fma(x, y, 0x1p104);
    if (fma(x, y, 0x1p104 - sum) < 0) sum -= 0x1p52;
#endif
    *high = as_ulong(sum);
    *low = as_ulong(fma(x, y, 0x1.0000000000001p104 - sum));
}

// Adds x and y to *sum. NVIDIA's cards do that in one instruction, if the compiler leaves the three together.
INLINE void OWN(add_both)(ulong *sum, ulong x, ulong y) {
#if PTX
    asm("{.reg .u64 t; add.u64 t,%1,%2; add.u64 %0,%0,t;}" : "+l"(*sum) : "l"(x), "l"(y));
#else
    *sum += x + y;
#endif
}

// TERMS counts the limb products in column k of a product of two blocks. BIASES sums the biases in that column, if one
// in `share` of the products is taken.
#define TERMS(k) MAX(0, MIN((k) + 1, 2 * BLOCK - 1 - (k)))
#define BIASES(k, share) (TERMS(k) / (share) * LOW_BIAS + TERMS((k) - 1) / (share) * HIGH_BIAS)

// Adds row i of the product of two blocks: x times the limbs of y from `first`. The three-way additions at the two ends
// of a row have an operand to spare. If the product is `whole`, and not a triangle, that operand subtracts all the
// biases of its column, so the finished product has none.
INLINE void OWN(add_row)(ulong *sums, int i, double x, const double *y, int first, bool whole) {
    ulong before = whole ? -BIASES(i, 1) : 0, low, high;
    UNROLL for (int k = 0; k < BLOCK; k++) if (k >= first) {
        OWN(halves)(x, y[k], &low, &high);
        OWN(add_both)(sums + i + k, low, before);
        before = high;
    }
    OWN(add_both)(sums + i + BLOCK, before, whole ? -BIASES(i + BLOCK, 1) : 0);
}

#define FOR_EACH_LIMB(k) UNROLL for (int k = 0; k < BLOCK; k++)

INLINE void OWN(add_product)(ulong *sums, const double *x, const double *y) {
    FOR_EACH_LIMB(i) OWN(add_row)(sums, i, x[i], y, 0, true);
}

// Adds the products of different limbs of x once, with BIASES(k, 2) in column k.
INLINE void OWN(add_triangle)(ulong *sums, const double *x) {
    FOR_EACH_LIMB(i) if (i < BLOCK - 1) OWN(add_row)(sums, i, x[i], x, i + 1, false);
}

// Blocks in private memory are moved two limbs at a time. So BLOCK is even.
INLINE void OWN(load)(double *to, const double *from) {
    UNROLL for (int k = 0; k < BLOCK / 2; k++) {
        const double2 pair = ((const double2 *)from)[k];
        to[2 * k] = pair.x, to[2 * k + 1] = pair.y;
    }
}

INLINE void OWN(store)(double *to, const double *from) {
    UNROLL for (int k = 0; k < BLOCK / 2; k++) ((double2 *)to)[k] = (double2)(from[2 * k], from[2 * k + 1]);
}
