// What every engine's product shares: R = A * B / 2^SHIFT, rounded to nearest with ties to even.
// Template: SHIFT, in bits; SQUARE, if A and B are the same number; WRAPS, if R is just the low words of that, so that
// higher columns need not be summed and the mask of overflow means nothing.
//
// Sign. An engine multiplies the words as unsigned. A negative A then counts 2^(32 A_WORDS) too much,
// so B is taken off again at word A_WORDS, by adding ~B + 1 there; likewise for a negative B. The
// carry out of word TOP - 1 is dropped, which leaves the signed product.
//
// Rounding. Half an ulp is added, and the bits below SHIFT are dropped. If those were all zero, the
// product was a tie, and clearing the lowest kept bit gives the even neighbour.
//
// Guard. An engine skips low columns whose sum stays below 2^(SHIFT - 24). That sum is not negative,
// so it can carry into the result only if the 24 bits below SHIFT, the guard, are all ones, and the
// product can be a tie only if they are all zeros. In those two cases, one random product in 2^23,
// the engine repairs it: it sums the skipped columns too.

#define TOP (A_WORDS + B_WORDS)
#define LAST_DROPPED (SHIFT / 32)  // the product word that holds bit SHIFT

#define HALF(t) (SHIFT > 0 && (t) == (SHIFT - 1) / 32 ? 1u << ((SHIFT + 31) % 32) : 0u)

// Word j of ~X + 1, with its carry left in place, where `sign` is set.
#define NEGATED(X, words, sign, j)                                                                  \
    ((j) < 0 || (j) >= (words) ? (wide)0 : WIDEN(~X(j) & (sign)) + WIDEN((sign) & (uint)((j) == 0)))

// What sign and rounding add to word t of the unsigned product. X and Y read A and B.
#define ADDEND(t, X, Y)                                                                             \
    (NEGATED(Y, B_WORDS, a_sign, (t) - A_WORDS) + NEGATED(X, A_WORDS, b_sign, (t) - B_WORDS) + HALF(t))

// Whether the guard needs the repair, from product words LAST_DROPPED - 1 and LAST_DROPPED.
#define UNDECIDED(low, high) MASK((funnel(low, high, SHIFT % 32) + 0x100) < 0x200)

// The bits of product word LAST_DROPPED that lie below the result.
#define DROPPED_BITS ((1u << (SHIFT % 32)) - 1)

// One past the last product word to look at. Words from TOP up repeat the sign.
#define END (MAX(WRAPS ? 0 : TOP, LAST_DROPPED + R_WORDS) + 1)
