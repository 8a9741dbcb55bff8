// Converts between the 32-bit words of a power's operands and its working numbers, which are private arrays of LIMBS
// limbs of LIMB bits. A 52-bit limb is held in a double, and a shorter one in a word.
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

// On a GPU these loops are partly unrolled, so that many loads are in flight at once.
#if LANES == 1
#define OVER_LIMBS _Pragma("unroll 10") for (int k = 0; k < LIMBS; k++)
#define OVER_PAIRS _Pragma("unroll 20") for (int k = 0; k < LIMBS / 2; k++)
#else
#define OVER_LIMBS ROLLED for (int k = 0; k < LIMBS; k++)
#endif
// BITS_AT gives the bits of the operand X from position `at`, as many as `mask` has. Those past its end are zero.
#define BITS_AT(X, words, at, mask)                                                                 \
    (NARROW((WIDEN((at) / 32 + 1 < (words) ? X(MIN((at) / 32 + 1, (words) - 1)) : ZERO) << 32 |     \
             WIDEN((at) / 32 < (words) ? X(MIN((at) / 32, (words) - 1)) : ZERO)) >> (at) % 32) & (mask))
// WINDOW_FOR gives the window for an exponent of this length. A table of 2^window powers costs that many products, and
// a longer window saves products later.
#define WINDOW_FOR(length) MIN(WINDOW, length < 24 ? 1 : length < 100 ? 3 : length < 400 ? 4 : length < 1200 ? 5 : 6)

#define LIMB_OF(X, k)                                                                               \
    TO_LIMB(WIDEN(BITS_AT(X, X##_WORDS, LIMB * (k), ONES)) | WIDEN(BITS_AT(X, X##_WORDS, LIMB * (k) + 32, ONES)) << 32)

// Repacks the limbs of u into the words of the result R.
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
