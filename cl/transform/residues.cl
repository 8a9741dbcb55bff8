// Arithmetic modulo one of three primes p, on a block of BLOCK residues at once.
//
// 42 p is below 2^32, so a residue is left to grow, and each function says how large it may get.

typedef JOIN(uint, BLOCK) block;

// A block_sum has 64 bits for each residue.
#if BLOCK == 4  // as on a GPU
typedef struct { ulong lane[4]; } block_sum;
#define EMPTY_SUM {{0, 0, 0, 0}}
#define HALVES(sum, down) (block)((uint)(sum->lane[0] >> down), (uint)(sum->lane[1] >> down),       \
                                  (uint)(sum->lane[2] >> down), (uint)(sum->lane[3] >> down))
INLINE block low_halves(const block_sum *sum) { return HALVES(sum, 0); }
INLINE block high_halves(const block_sum *sum) { return HALVES(sum, 32); }
INLINE block high_products(block x, uint y) { return mul_hi(x, (block)y); }

INLINE void add_products(block_sum *sum, block x, uint y) {
    add_product(sum->lane, x.s0, y), add_product(sum->lane + 1, x.s1, y);
    add_product(sum->lane + 2, x.s2, y), add_product(sum->lane + 3, x.s3, y);
}
#else  // a CPU multiplies every other word of a register, so the even and the odd ones are kept apart
#if BLOCK == 8
typedef ulong4 pairs;
#define AS_PAIRS as_ulong4
#else
typedef ulong8 pairs;
#define AS_PAIRS as_ulong8
#endif
typedef struct { pairs even, odd; } block_sum;
#define EMPTY_SUM {0, 0}
#define AS_BLOCK JOIN(as_uint, BLOCK)
INLINE block low_halves(const block_sum *sum) { return AS_BLOCK((sum->even & 0xffffffff) | sum->odd << 32); }
INLINE block high_halves(const block_sum *sum) { return AS_BLOCK(sum->even >> 32 | sum->odd >> 32 << 32); }

INLINE void add_products(block_sum *sum, block x, uint y) {
    sum->even += (AS_PAIRS(x) & 0xffffffff) * y, sum->odd += (AS_PAIRS(x) >> 32) * y;
}

INLINE block high_products(block x, uint y) {
    block_sum sum = EMPTY_SUM;
    add_products(&sum, x, y);
    return high_halves(&sum);
}
#endif

typedef struct {
    uint p;
    uint inverse;     // 1 / p modulo 2^32
    uint reciprocal;  // floor(2^32 / p)
    uint wrap;        // 2^32 modulo p
} prime;

// A known factor w comes with floor(2^32 w / p). That gives a quotient which is at most one too low, so for
// any x the result is below 2 p (Shoup's method).
typedef uint2 known;
INLINE block times(block x, known w, uint p) { return x * w.s0 - high_products(x, w.s1) * p; }
INLINE block below_2p(block x, prime m) { return times(x, (known)(1, m.reciprocal), m.p); }

// For x below twice the bound, a multiple of p. Taking it from a smaller x wraps to a larger number.
INLINE block below(block x, uint bound) { return min(x, x - bound); }

// sum / 2^32, at most p more than the sum's high half. What is taken off has the same low half as the sum,
// and is a multiple of p (Montgomery's method).
INLINE block over_word(const block_sum *sum, prime m) {
    return high_halves(sum) - high_products(low_halves(sum) * m.inverse, m.p) + m.p;
}

// Adds term number `index` of a sum of any words times factors below p. After every 16 terms the high half is
// wrapped down, so the sum stays below 17 p 2^32.
INLINE void add_term(block_sum *sum, int index, block x, uint y, prime m) {
    if (index % 16 == 0 && index > 0) {
        block_sum wrapped = EMPTY_SUM;
        add_products(&wrapped, low_halves(sum), 1), add_products(&wrapped, high_halves(sum), m.wrap);
        *sum = wrapped;
    }
    add_products(sum, x, y);
}

// What bigfix/_backend/_transform.py works out for one shape of transform. It has a table for each prime.
typedef struct { global const uint *tables; int rows, levels; } shape;

#define TABLE_HEAD 8
#define ROOTS(s) ((s).rows << (s).levels >> 1)
#define TABLE_WORDS(s) (TABLE_HEAD + 4 * ROOTS(s) + CEIL_DIV((s).rows * (s).rows, 2) * 4)
#define TABLE(s, which) ((s).tables + (which) * TABLE_WORDS(s))
#define PRIME_OF(table) (*(global const prime *)(table))
#define OVER_PRIME(table, earlier) (((global const known *)(table))[2 + (earlier)])
#define FORWARD_ROOTS(s, table) ((global const known *)((table) + TABLE_HEAD))
#define INVERSE_ROOTS(s, table) (FORWARD_ROOTS(s, table) + ROOTS(s))
#define POWERS(s, table, row) ((table) + TABLE_HEAD + 4 * ROOTS(s) + (row) * (s).rows)
#define WEIGHTS(s, table, piece) POWERS(s, table, (s).rows + (piece))
