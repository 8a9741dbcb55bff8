// Common to the engines in which one work-item does all the work on its numbers.
// The host defines IN_RUNS where a worker should take neighbouring elements, as a CPU's caches like.

#if !INLINED
#define PRIMITIVE CALLED
#elif UNROLLED
#define PRIMITIVE INLINE
#else
#define PRIMITIVE static
#endif

#if UNROLLED
#define OVER_WORDS UNROLL
#else
#define OVER_WORDS ROLLED
#endif

// A loop over memory reads this many words before it writes any, so that the reads overlap.
#define BATCH 6

// The kernel has its global id as `item`, and its global size as `items`.
#define WORKER item
#define WORKERS items
#define MY_SLOT ((uint)get_local_id(0))
#define IS_RANK_0 1

#if IN_RUNS
#define RUN (CEIL_DIV(last - first, WORKERS * LANES) * LANES)
#define FOR_EACH_ELEMENT(n)                                                                         \
    for (uint n = first + WORKER * RUN, stop = min(n + RUN, last); n < stop; n += LANES)
#else
#define FOR_EACH_ELEMENT(n) for (uint n = first + WORKER * LANES; n < last; n += WORKERS * LANES)
#endif

// One word of a long sum or difference. With PTX the carry travels in the processor's flag, and
// `volatile` keeps the links of the chain in order.
INLINE word chain(bool subtract, bool lowest, word x, word y, word *carry) {
#if PTX && UNROLLED
    if (subtract && lowest) asm volatile("sub.cc.u32 %0,%0,%1;" : "+r"(x) : "r"(y));
    else if (subtract) asm volatile("subc.cc.u32 %0,%0,%1;" : "+r"(x) : "r"(y));
    else if (lowest) asm volatile("add.cc.u32 %0,%0,%1;" : "+r"(x) : "r"(y));
    else asm volatile("addc.cc.u32 %0,%0,%1;" : "+r"(x) : "r"(y));
    return x;
#else
    // The carry is a mask, so -1 stands for one.
    const word before = lowest ? ZERO : *carry;
    const word partial = subtract ? x - y : x + y, total = subtract ? partial + before : partial - before;
    *carry = subtract ? MASK(x < y) | MASK(partial < total) : MASK(partial < x) | MASK(total < partial);
    return total;
#endif
}
