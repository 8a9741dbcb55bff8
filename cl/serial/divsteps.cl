// The divsteps of ../divsteps.cl, by one work-item.
#define TEAM_PARAMETER
#define TEAM_ARGUMENT
#define SYNC
#define AT_A_PASS (UNROLLED || IN_RUNS ? 1 : 2)  // a GPU's memory is slower than its arithmetic
#define AHEAD (AT_A_PASS > 1)  // so words are read while those before are multiplied
#define EACH_WORD(w, words) OVER_WORDS for (int w = 0; w < (words); w++)

// Takes the next word of each number, and returns that of a row's sum. As in scale.cl, a product by a negative factor
// is (~X + 1) * |factor|. The carry stays below 2^63.
INLINE word OWN(next)(wide *carry, const word *words, const integer *row, int terms) {
    word lowest = ZERO;
    wide rest = 0;
    UNROLL for (int k = 0; k < terms; k++) {
        const word x = words[k] ^ get_integer(row[k], 2);
        wide column = WIDEN(lowest);
        add_product(&column, x, NARROW(abs(row[k])));
        lowest = NARROW(column), rest += column >> 32;
        add_product(&rest, x, NARROW(abs(row[k]) >> 32));
    }
    const wide sum = *carry + WIDEN(lowest);
    *carry = (sum >> 32) + rest;
    return NARROW(sum);
}

// A word of the sum completes the word of the result that lies two below, which has been read by then. The first two
// results are zeros. A second batch takes the results of the first as they come, with those zeros, and C as late.
INLINE word OWN(apply)(R_PLACE r, R_PLACE s, C_PLACE c, int end, const integer (*rows)[2][3], int terms) {
#define READ(w) {JOIN(get_, R_PLACE)(r, w), JOIN(get_, R_PLACE)(s, w), terms > 2 ? C(w) : ZERO}
#define BATCH_TAKES(k, words, results)                                                              \
    UNROLL for (int row = 0; row < 2; row++) {                                                      \
        const word sum = OWN(next)(&carry[k][row], words, rows[k][row], terms);                     \
        results[row] = funnel(below[k][row], sum, 28), below[k][row] = sum;                         \
    }
#define WRITE(w, results) SET_R(w, results[0]), JOIN(put_, R_PLACE)(s, w, results[1]), any |= results[1]
#define TAKE(words, w)                                                                              \
    {                                                                                               \
        BATCH_TAKES(0, words, once)                                                                 \
        once[2] = late[0], late[0] = late[1], late[1] = words[2];                                   \
        if (AT_A_PASS > 1) BATCH_TAKES(1, once, twice)                                              \
        if ((w) >= 2 * AT_A_PASS) WRITE((w) - 2 * AT_A_PASS, (AT_A_PASS > 1 ? twice : once));       \
    }
    word signs[3] = READ(end - 1), below[2][2] = {{ZERO}}, late[2] = {ZERO, ZERO}, once[3], twice[2], any = ZERO;
    wide carry[2][2] = {{0}};
    UNROLL for (int k = 0; k < terms; k++) signs[k] = SIGN(signs[k]);
    UNROLL for (int i = 0; i < 2 * AT_A_PASS * terms; i++) {
        const integer factor = rows[i / terms / 2][i / terms % 2][i % terms];
        carry[i / terms / 2][i / terms % 2] += abs(factor) & AS_WIDE(factor >> 63);
    }
    word words[3][3] = {READ(0), READ(1), READ(2)};
    OVER_WORDS for (int base = 0; base != end; base += 3) {
        const int at = AHEAD ? min(base + 3, end - 3) : base;
        const word read[3][3] = {READ(at), READ(at + 1), READ(at + 2)};
        UNROLL for (int k = 0; k < 3; k++) TAKE((AHEAD ? words[k] : read[k]), base + k)
        UNROLL for (int k = 0; k < 9; k++) words[k / 3][k % 3] = read[k / 3][k % 3];
    }
    UNROLL for (int k = 0; k < 2 * AT_A_PASS; k++) TAKE(signs, end + k)
    return MASK(any != ZERO);
}

#include "divsteps.cl"
