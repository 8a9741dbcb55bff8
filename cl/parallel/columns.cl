// Turns the column sums that a team has into words, by resolving the carries within and between its ranks.

// Adds `one`, which is 0 or 1, to a rank's `count` neighbouring words.
INLINE void add_carry(word *words, int count, uint one) {
    UNROLL for (int k = 0; k < count; k++) words[k] += one, one &= words[k] == 0;
}

// The upper half of the last column of the rank before. The first rank gets what the last round left in `upper`.
INLINE word rising_half(team_t team, wide last, uint *upper) {
    const word high = NARROW(last >> 32), passed = team.rank == TEAM - 1 ? *upper : high;
    *upper = high;
    return team_rotate(team, passed);
}

// Each rank brings the sums of `count` neighbouring columns, which are a word apart and below 2^63. Gives the
// rank's words of the total. `upper` and `carry` start at zero, and take what one round leaves for the next.
INLINE void settle_columns(team_t team, word *words, const wide *columns, int count, uint *upper, uint *carry) {
    word rising = rising_half(team, columns[count - 1], upper), all = ONES;
    UNROLL for (int k = 0; k < count - 1; k++) {
        const wide sum = columns[k] + rising;
        all &= words[k] = NARROW(sum), rising = NARROW(sum >> 32);
    }
    all &= words[count - 1] = NARROW(columns[count - 1]) + rising;
    add_carry(words, count, team_carry(team, words[count - 1] < rising, all == ONES, carry));
}

// Column w of a number times an int64, where x[k] is its word w - k. It has the low half of word w times the factor's
// low word, and likewise three more halves of products from the two words below. So it is less than 2^35. A product by
// a negative factor is (~X + 1) * |factor|.
INLINE wide scaled_column(const word *x, int w, integer factor) {
    const word negative = get_integer(factor, 2), low = NARROW(abs(factor)), high = NARROW(abs(factor) >> 32);
    word y[3];
    UNROLL for (int k = 0; k < 3; k++) y[k] = w < k ? 0 : x[k] ^ negative;
    return WIDEN(y[0] * low) + mul_hi(y[1], low) + y[1] * high + mul_hi(y[2], high) +
        (negative & (w == 0 ? low : w == 1 ? high : 0));
}
