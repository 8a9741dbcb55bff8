// A column of a product: a 96-bit sum of products of 32-bit words. Whole words need 9/16 as many products as 24-bit limbs.

#if PTX
// `low` is one value, which keeps its halves in the pair of registers that a wide multiply-add needs.
typedef struct { ulong low; uint high; } column;

INLINE void column_start(column *sum, wide x) { *sum = (column){x, 0}; }

// The assembler merges the two halves into one wide multiply-add, and adds carries two at a time.
// The factors are copied first: one that equals a word of the sum may be given that word's register.
INLINE void column_add(column *sum, word x, word y) {
    asm("{.reg .u32 x,y,l,m; mov.u32 x,%2; mov.u32 y,%3; mov.b64 {l,m},%0;"
        " mad.lo.cc.u32 l,x,y,l; madc.hi.cc.u32 m,x,y,m; addc.u32 %1,%1,0; mov.b64 %0,{l,m};}"
        : "+l"(sum->low), "+r"(sum->high) : "r"(x), "r"(y));
}

INLINE void column_join(column *sum, column more) {
    asm("{.reg .u32 z; mov.u32 z,%3; add.cc.u64 %0,%0,%2; addc.u32 %1,%1,z;}"
        : "+l"(sum->low), "+r"(sum->high) : "l"(more.low), "r"(more.high));
}

INLINE word column_word(column sum) { return sum.low; }
INLINE wide column_carry(column sum) { return upsample(sum.high, (uint)(sum.low >> 32)); }
#else
// `total` is the sum modulo 2^64, and `upper` sums the upper halves of the terms. The lower halves sum
// to less than 2^64, so total - (upper << 32) is their exact sum.
typedef struct { wide total, upper; } column;

INLINE void column_start(column *sum, wide x) { *sum = (column){x, x >> 32}; }

INLINE void column_add(column *sum, word x, word y) {
    const wide product = WIDEN(x) * WIDEN(y);
    sum->total += product;
    sum->upper += product >> 32;
}

INLINE void column_join(column *sum, column more) { sum->total += more.total, sum->upper += more.upper; }

INLINE word column_word(column sum) { return NARROW(sum.total); }

// The second form is the same, from the two words that the sum has. It keeps NVIDIA's compiler from following one chain
// of sums through all columns, which takes it seconds and can overflow its stack.
INLINE wide column_carry(column sum) {
#if LANES > 1
    return sum.upper + ((sum.total - (sum.upper << 32)) >> 32);
#else
    const uint middle = sum.total >> 32;
    return upsample((uint)(sum.upper >> 32) + (middle < (uint)sum.upper), middle);
#endif
}
#endif
