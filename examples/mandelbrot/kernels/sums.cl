// Signed 128-bit sums of products, which are cut into signed limbs of LIMB_BITS.

#if defined(__SIZEOF_INT128__) && !PORTABLE
typedef __int128 Sum;
Sum sum_of(long a) { return a; }
Sum plus_product(Sum sum, long a, long b) { return sum + (Sum)a * b; }
long low_word(Sum sum) { return (long)sum; }
Sum shifted(Sum sum) { return sum >> LIMB_BITS; }
#else
typedef struct { ulong low; long high; } Sum;
Sum sum_of(long a) { return (Sum){a, a >> 63}; }
Sum plus_product(Sum sum, long a, long b) {
    ulong low = sum.low + (ulong)a * (ulong)b;
    return (Sum){low, sum.high + mul_hi(a, b) + (low < sum.low)};
}
long low_word(Sum sum) { return sum.low; }
Sum shifted(Sum sum) {
    return (Sum){sum.low >> LIMB_BITS | (ulong)sum.high << (64 - LIMB_BITS), sum.high >> LIMB_BITS};
}
#endif

// Takes the low limb out of a column, and leaves the carry.
long cut(Sum *sum) {
    long limb = (long)((ulong)low_word(*sum) << (64 - LIMB_BITS)) >> (64 - LIMB_BITS);
    *sum = shifted(plus_product(*sum, limb, -1));
    return limb;
}

// A point of the orbit to 2 LIMB_BITS bits after the point, as limb[0] 2^-LIMB_BITS + limb[1] 2^(-2 LIMB_BITS).
// It has a meaning only below 8 in size. `run` is the number of later points that are computed from it.
typedef struct { long x[2], y[2], run; } Seed;
