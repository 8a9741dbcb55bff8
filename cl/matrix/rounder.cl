// Rounds a sum of a matrix product to nearest with ties to even, as its words arrive from the lowest up, and notes
// whether it overflows the result.
//
// The host scales the sums so that the result starts at word `low`. The caller adds half an ulp (HALF_AT), so dropping
// the words below rounds to nearest, and they are all zero exactly for a tie.
//
// A first try leaves out all but the top two of those words. What is missing then is below 2^36 units of the lower of
// the two, so it moves the upper one, the guard, by at most 17. If the guard is further than that from wrapping round,
// the result stands and is no tie. Otherwise the caller does the sum again, with all words.

typedef struct { word dropped, guard, sign, overflow; } rounder;
#define NEW_ROUNDER {ZERO, ZERO, ZERO, ZERO}
#define FIRST_TRY(low) max((int)(low) - 2, 0)
#define HALF_AT(w, low) ((w) == (low) - 1 ? 0x80000000u : 0)

// Takes word `w` of the sum. Returns whether *x is now word w - low of the result.
INLINE bool rounded(rounder *r, word *x, int w, int low, int result_words) {
    if (w < low) {
        r->dropped |= r->guard = *x;
        return false;
    }
    if (w >= low + result_words) {
        r->overflow |= *x ^ r->sign;
        return false;
    }
    if (w == low && low) *x &= ~(MASK(r->dropped == 0) & 1);
    r->sign = SIGN(*x);
    return true;
}

// Returns whether the guard of a first try is too close to wrapping round, in any lane.
INLINE bool is_unsettled(const rounder *r) { return ANY_LANE(MASK(r->guard + 32 < 64)); }
