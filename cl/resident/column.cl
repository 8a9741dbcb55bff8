// A column of a product: a 96-bit sum of products of 32-bit words. Whole words need 9/16 as many products as 24-bit limbs.

#if PTX
typedef struct { uint low, middle, high; } column;

INLINE void column_start(column *sum, wide x) { *sum = (column){(uint)x, (uint)(x >> 32), 0}; }

// The assembler merges the two halves into one wide multiply-add, and adds carries two at a time.
// The factors are copied first: one that equals a word of the sum may be given that word's register.
INLINE void column_add(column *sum, word x, word y) {
    asm("{.reg .u32 x,y; mov.u32 x,%3; mov.u32 y,%4;"
        " mad.lo.cc.u32 %0,x,y,%0; madc.hi.cc.u32 %1,x,y,%1; addc.u32 %2,%2,0;}"
        : "+r"(sum->low), "+r"(sum->middle), "+r"(sum->high) : "r"(x), "r"(y));
}

INLINE void column_join(column *sum, column more) {
    asm("{.reg .u32 x,y,z; mov.u32 x,%3; mov.u32 y,%4; mov.u32 z,%5; add.cc.u32 %0,%0,x; addc.cc.u32 %1,%1,y; addc.u32 %2,%2,z;}"
        : "+r"(sum->low), "+r"(sum->middle), "+r"(sum->high) : "r"(more.low), "r"(more.middle), "r"(more.high));
}

INLINE word column_word(column sum) { return sum.low; }
INLINE wide column_carry(column sum) { return (ulong)sum.high << 32 | sum.middle; }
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
INLINE wide column_carry(column sum) { return sum.upper + ((sum.total - (sum.upper << 32)) >> 32); }
#endif
