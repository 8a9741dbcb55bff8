// Rounds the sums of a matrix product, whose words arrive from the lowest up.
//
// The host scales the sums so that the result starts at word `low`. Half a unit has been added, so dropping the words
// below rounds to nearest, and they are all zero exactly for a tie.
//
// A first try leaves out all but two of those words. What is missing then is below 2^36 units of the lower of the two,
// so it moves the upper one, the guard, by at most 17. If the guard is further than that from wrapping round, the
// result stands and is no tie. Otherwise the sum is done again, whole.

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

INLINE bool is_unsettled(const rounder *r) { return ANY_LANE(MASK(r->guard + 32 < 64)); }
