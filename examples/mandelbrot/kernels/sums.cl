// Signed 128-bit accumulators for the columns of a schoolbook product, whose limbs are signed and have LIMB_BITS (60)
// bits. reference.cl uses them. They are __int128 where the compiler has that, unless the host defines
// PORTABLE as 1, and otherwise a pair of longs.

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

// Returns the low limb of a column, as a balanced digit, and leaves the carry in `sum`.
long take_limb(Sum *sum) {
    long limb = (long)((ulong)low_word(*sum) << (64 - LIMB_BITS)) >> (64 - LIMB_BITS);
    *sum = shifted(plus_product(*sum, limb, -1));
    return limb;
}
