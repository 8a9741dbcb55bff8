// The types that all arithmetic is written in. A work-item carries LANES numbers side by side: one
// on a GPU, a SIMD register's worth on a CPU, whose compilers do not vectorise this code unaided.
//
// The host defines, for a whole program:
//   LANES     numbers per work-item: 1, 2, 4 or 8
//   PTX       1 where NVIDIA's inline assembly is available
//
// A truth value is a `word` of all ones or all zeros, called a mask.
#include "basics.cl"

#if LANES == 1
typedef uint word;
typedef ulong wide;
typedef long integer;
#define MASK(comparison) (0u - (uint)(comparison))
#define INTEGER_MASK(comparison) MASK(comparison)
#define ANY_LANE(mask) ((mask) != 0)
#define LEADING_ZEROS(x) clz(x)
#define WIDEN(x) ((ulong)(x))
#define NARROW(x) ((uint)(x))
#define SIGN(x) ((uint)((int)(x) >> 31))
#define SIGN_EXTEND(x) ((long)(int)(x))
#define AS_WIDE(x) ((ulong)(x))
#define AS_INTEGER(x) ((long)(x))
#define LOAD_LANES(p) (*(p))
#define STORE_LANES(x, p) (*(p) = (x))
#define TO_WORD(x) ((uint)(x))
#define TO_BYTE(x) ((uchar)(x))
#else
typedef JOIN(uint, LANES) word;
typedef JOIN(ulong, LANES) wide;
typedef JOIN(long, LANES) integer;
#define MASK(comparison) JOIN(as_uint, LANES)(comparison)
#define INTEGER_MASK(comparison) NARROW(AS_WIDE(comparison))
#define ANY_LANE(mask) any_lane(mask)
#define LEADING_ZEROS(x) leading_zeros(x)
#define WIDEN(x) JOIN(convert_ulong, LANES)(x)
#define NARROW(x) JOIN(convert_uint, LANES)(x)
#define SIGN(x) JOIN(as_uint, LANES)(JOIN(as_int, LANES)(x) >> 31)
#define SIGN_EXTEND(x) JOIN(convert_long, LANES)(JOIN(as_int, LANES)(x))
#define AS_WIDE(x) JOIN(as_ulong, LANES)(x)
#define AS_INTEGER(x) JOIN(as_long, LANES)(x)
#define LOAD_LANES(p) JOIN(vload, LANES)(0, p)
#define STORE_LANES(x, p) JOIN(vstore, LANES)(x, 0, p)
#define TO_WORD(x) JOIN(convert_uint, LANES)(x)
#define TO_BYTE(x) JOIN(convert_uchar, LANES)(x)

// PoCL's any() branches on each pair of lanes.
INLINE bool any_lane(word mask) {
#if LANES == 8
    const ulong2 pairs = as_ulong2(mask.lo | mask.hi);
    return pairs.x | pairs.y;
#elif LANES == 4
    return as_ulong(mask.lo | mask.hi);
#else
    return as_ulong(mask);
#endif
}

// AVX2 has no clz, so this reads the exponent of a float. With the bit below the leading one cleared, rounding cannot
// raise it. A negative float stands for a leading bit 31.
INLINE word leading_zeros(word x) {
    const word bits = JOIN(as_uint, LANES)(JOIN(convert_float, LANES)(JOIN(as_int, LANES)(x & ~(x >> 1))));
    return 158 - min(max(bits >> 23, (word)126), (word)158);
}
#endif

#define ZERO ((word)0)
#define ONES ((word)0xffffffffu)
#define CHOOSE(mask, yes, no) ((no) ^ (((no) ^ (yes)) & (mask)))

// 0, 1, 2, ... across the lanes.
INLINE word lane_numbers(void) {
    const uint numbers[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    return LOAD_LANES(numbers);
}

// Bits `down` to `down + 31` of the pair high:low, for any `down` in [0, 32).
INLINE word funnel_by(word low, word high, word down) {
#if PTX
    asm("shf.r.wrap.b32 %0,%0,%1,%2;" : "+r"(low) : "r"(high), "r"(down));
    return low;
#else
    return low >> down | high << 1 << 31 - down;
#endif
}

// The same for a constant `down`.
INLINE word funnel(word low, word high, int down) { return down == 0 ? low : funnel_by(low, high, down); }

// NVIDIA's compiler, left to itself, widens a factor once and then multiplies in 64 bits.
INLINE void add_product(wide *sum, word x, word y) {
#if PTX
    asm("mad.wide.u32 %0,%1,%2,%0;" : "+l"(*sum) : "r"(x), "r"(y));
#else
    *sum += WIDEN(x) * WIDEN(y);
#endif
}

// The same for two 24-bit limbs. AMD's first GCN cards multiply those four times as fast as words, if their
// compiler sees a mask beside the product. The empty asm keeps it from dropping the masks as needless.
INLINE void add_limb_product(wide *sum, word x, word y) {
#if defined(__GFX6__) || defined(__gfx600__) || defined(__gfx601__) || defined(__gfx602__)
    __asm__("" : "+v"(x));
    __asm__("" : "+v"(y));
    x &= 0xffffff, y &= 0xffffff;
#endif
    add_product(sum, x, y);
}
