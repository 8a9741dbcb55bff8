// The numbers of a power: private arrays of LIMBS limbs, which have LIMB bits each.
#define LIMB_MASK ((1ul << LIMB) - 1)
#define ALIGNED __attribute__((aligned(MAX(16, 4 * LANES))))

#if LIMB > 32
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
// From 2^52 to 2^53, the mantissa of a double counts in ones.
typedef double OWN(limb);
#define TO_LIMB(x) (as_double((x) & LIMB_MASK | as_ulong(0x1p52)) - 0x1p52)
#define FROM_LIMB(x) (as_ulong((x) + 0x1p52) & LIMB_MASK)
#else
typedef word OWN(limb);
#define TO_LIMB(x) NARROW((x) & LIMB_MASK)
#define FROM_LIMB(x) WIDEN(x)
#endif

// A GPU has to ask for many limbs before it waits for the first.
#if LANES == 1
#define OVER_LIMBS _Pragma("unroll 10") for (int k = 0; k < LIMBS; k++)
#define OVER_PAIRS _Pragma("unroll 20") for (int k = 0; k < LIMBS / 2; k++)
#else
#define OVER_LIMBS ROLLED for (int k = 0; k < LIMBS; k++)
#endif
// The bits of X from position `at`, as many as `mask` has.
#define BITS_AT(X, words, at, mask)                                                                 \
    (NARROW((WIDEN((at) / 32 + 1 < (words) ? X(MIN((at) / 32 + 1, (words) - 1)) : ZERO) << 32 |     \
             WIDEN((at) / 32 < (words) ? X(MIN((at) / 32, (words) - 1)) : ZERO)) >> (at) % 32) & (mask))
// So many bits of an exponent of this length are taken at once. A table of 2^window powers costs as many products, and
// saves some in each window.
#define WINDOW_FOR(length) MIN(WINDOW, length < 24 ? 1 : length < 100 ? 3 : length < 400 ? 4 : length < 1200 ? 5 : 6)

#define LIMB_OF(X, k)                                                                               \
    TO_LIMB(WIDEN(BITS_AT(X, X##_WORDS, LIMB * (k), ONES)) | WIDEN(BITS_AT(X, X##_WORDS, LIMB * (k) + 32, ONES)) << 32)

INLINE void OWN(put_limbs)(R_PLACE r, const OWN(limb) *u) {
    OVER_WORDS for (int w = 0; w < R_WORDS; w++) {
        wide bits = 0;
        UNROLL for (int j = 0; j < 3; j++) {
            const int k = 32 * w / LIMB + j, up = LIMB * k - 32 * w;
            if (k < LIMBS && up < 32) bits |= FROM_LIMB(u[MIN(k, LIMBS - 1)]) << MAX(up, 0) >> MAX(-up, 0);
        }
        SET_R(w, NARROW(bits));
    }
}
