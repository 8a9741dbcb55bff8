// Long division in 32-bit digits, by one work-item. With X = floor(A * 2^count):
//
//   S = X mod |B|      R = floor(X / |B|), with all bits flipped if B is negative
//
// B has to be normalised, so that it needs every bit of its words, and R has to hold the quotient. Otherwise the
// results mean nothing, and the caller marks them. S_WORDS is B_WORDS.
//
// A digit is guessed from the top two words of the remainder, `top`, and those of the divisor, `head`, which lie
// in [2^62, 2^63). The true digit is less than (top + 1) * 2^32 / head. The guess rounds that up by less than
// 2^-13, so it is right or, rarely, one too large. The remainder then comes out negative, and |B| is added back.

// The remainder and the divisor are read for each digit, so they are kept in registers if they fit.
#define IN_REGISTERS (UNROLLED || B_WORDS <= 6)
#if IN_REGISTERS
#define OVER_DIVISOR UNROLL for (int w = 0; w < B_WORDS; w++)
#define REST(w) rest[w]
#define SET_REST(w, x) rest[w] = (x)
#define MINUS(w) minus[w]
#else
#define OVER_DIVISOR _Pragma("unroll 3") for (int w = 0; w < B_WORDS; w++)
#define REST(w) JOIN(get_, S_PLACE)(s, w)
#define SET_REST(w, x) JOIN(put_, S_PLACE)(s, w, x)
#define MINUS(w) (B(w) ^ positive)
#endif
// So -|B| is MINUS, plus one if B is positive.

#define ADD_BACK(mask)                                                                              \
    {                                                                                               \
        wide borrow = WIDEN(positive & (mask) & 1);                                                 \
        OVER_DIVISOR {                                                                              \
            const wide difference = WIDEN(REST(w)) - WIDEN(MINUS(w) & (mask)) - borrow;             \
            SET_REST(w, NARROW(difference));                                                        \
            borrow = difference >> 63;                                                              \
        }                                                                                           \
    }

// Registers cannot be indexed at run time, so the dividend and the quotient then have copies in memory.
#if UNROLLED
#define SOURCE(w) dividend[w]
#else
#define SOURCE(w) A(w)
#endif

// `next` = word j of A * 2^(32 whole_words), where the count may differ from lane to lane.
#define FETCH(next, j) GATHER(next, a_sign, (j) + A_WORDS - whole_words[lane], alike)
// `x` = word j of X, for j going down by one each time.
#define NEXT_WORD(x, j)                                                                             \
    {                                                                                               \
        const word upper = lower;                                                                   \
        FETCH(lower, (j) - 1)                                                                       \
        x = NARROW((WIDEN(upper) << 32 | WIDEN(lower)) << bits >> 32);                              \
    }

// A little more than 2^125 / head: its leading 48 bits, found one at a time, plus one.
INLINE wide OWN(reciprocal)(wide head) {
    wide left = (wide)1 << 61, quotient = 0;
    _Pragma("unroll 4") for (int bit = 0; bit < 48; bit++) {
        const wide less = 2 * left - head, too_much = AS_WIDE(AS_INTEGER(less) >> 63);
        left = less + (head & too_much);
        quotient = 2 * quotient + 1 + too_much;
    }
    return (quotient + 1) << 16;
}

// At least (top + 1) * reciprocal / 2^93. What the three products leave out is less than 3.
INLINE word OWN(guess)(wide top, wide reciprocal) {
    const word x0 = NARROW(top + 1), x1 = NARROW((top + 1) >> 32);
    const word y0 = NARROW(reciprocal), y1 = NARROW(reciprocal >> 32);
    wide sum = 3, cross[2] = {0, 0};
    add_product(&cross[0], x0, y1), add_product(&cross[1], x1, y0), add_product(&sum, x1, y1);
    return NARROW(min((sum + (cross[0] >> 32) + (cross[1] >> 32)) >> 29, (wide)0xffffffffu));
}

#if PTX && IN_REGISTERS
// rest = rest * 2^32 + x + digit * minus + extra. The products with the odd words of `minus` do not overlap, so
// they go in one chain of carries, and those with the even words in another. `volatile` keeps the links in order.
INLINE void OWN(step)(word *rest, const word *minus, word x, word digit, word extra) {
#define LINK(instruction, sum, w)                                                                   \
    asm volatile(instruction ".cc.u32 %0,%1,%2,%0;" : "+r"(sum) : "r"(digit), "r"(minus[w]))
    UNROLL for (int w = B_WORDS - 1; w > 0; w--) rest[w] = rest[w - 1];
    asm volatile("add.cc.u32 %0,%1,%2;" : "=r"(rest[0]) : "r"(x), "r"(extra));
    UNROLL for (int w = 1; w < B_WORDS; w++)
        if (w % 2) LINK("madc.lo", rest[w], w);
        else LINK("madc.hi", rest[w], w - 1);
    LINK("mad.lo", rest[0], 0);
    UNROLL for (int w = 1; w < B_WORDS; w++)
        if (w % 2) LINK("madc.hi", rest[w], w - 1);
        else LINK("madc.lo", rest[w], w);
}
#endif

// rest = rest * 2^32 + x - digit * |B|. That lies in [-|B|, |B|), so its low B_WORDS words are all of it.
#if PTX && IN_REGISTERS
#define TAKE_OFF(digit, x) OWN(step)(rest, minus, x, digit, digit & positive);
#else
#define TAKE_OFF(digit, x)                                                                          \
    wide total = WIDEN(digit & positive);                                                           \
    word below = x;                                                                                 \
    OVER_DIVISOR {                                                                                  \
        total += WIDEN(below);                                                                      \
        add_product(&total, digit, MINUS(w));                                                       \
        below = REST(w);                                                                            \
        SET_REST(w, NARROW(total));                                                                 \
        total >>= 32;                                                                               \
    }
#endif

// The next digit of X / |B|, where x is the next word of X.
#define BRING_DOWN(digit, x)                                                                        \
    {                                                                                               \
        const word brought = x;                                                                     \
        digit = OWN(guess)(WIDEN(REST(B_WORDS - 1)) << 32 | WIDEN(REST(B_WORDS - 2)), reciprocal);  \
        TAKE_OFF(digit, brought)                                                                    \
        const word negative = SIGN(REST(B_WORDS - 1));                                              \
        if (ANY_LANE(negative)) ADD_BACK(negative)                                                  \
        digit += negative;                                                                          \
    }

// Declares what the macros above use. Each of `whole_words` is A_WORDS too large; see RAISED in places.cl.
// The words of X above the quotient are the first remainder. If they are negative, the quotient is too.
#define PREPARE_DIVISION                                                                            \
    const word a_sign = SIGN_OF(A), positive = ~SIGN_OF(B);                                         \
    const wide raised = RAISED(count, R_WORDS + B_WORDS), bits = raised & 31;                       \
    uint whole_words[LANES];                                                                        \
    STORE_LANES(NARROW(raised >> 5), whole_words);                                                  \
    const bool alike = !ANY_LANE(MASK(NARROW(raised >> 5) != whole_words[0]));                      \
    word rest[IN_REGISTERS ? B_WORDS : 1], minus[IN_REGISTERS ? B_WORDS : 1], lower, x;             \
    if (IN_REGISTERS) OVER_DIVISOR minus[w] = B(w) ^ positive;                                      \
    const wide reciprocal = OWN(reciprocal)(WIDEN(~MINUS(B_WORDS - 1)) << 32 | WIDEN(~MINUS(B_WORDS - 2))); \
    FETCH(lower, R_WORDS + B_WORDS - 1)                                                             \
    OVER_DIVISOR {                                                                                  \
        NEXT_WORD(x, R_WORDS + B_WORDS - 1 - w)                                                     \
        SET_REST(B_WORDS - 1 - w, x);                                                               \
    }                                                                                               \
    ADD_BACK(a_sign)

INLINE void OWN(divide)(R_PLACE r, S_PLACE s, A_PLACE a, B_PLACE b, integer count) {
#if UNROLLED
    word dividend[A_WORDS], quotient[R_WORDS];
    UNROLL for (int w = 0; w < A_WORDS; w++) dividend[w] = A(w);
#endif
    PREPARE_DIVISION
    ROLLED for (int j = R_WORDS - 1; j >= 0; j--) {
        word digit;
        NEXT_WORD(x, j)
        BRING_DOWN(digit, x)
#if UNROLLED
        quotient[j] = digit ^ ~positive;
#else
        SET_R(j, digit ^ ~positive);
#endif
    }
#if UNROLLED
    UNROLL for (int w = 0; w < R_WORDS; w++) SET_R(w, quotient[w]);
#endif
#if IN_REGISTERS
    OVER_DIVISOR JOIN(put_, S_PLACE)(s, w, rest[w]);
#endif
}
