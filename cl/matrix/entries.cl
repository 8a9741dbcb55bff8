// The operations of the solvers in bigfix/_linalg/ other than large products: sums, small products, bit lengths, and
// conversions to and from floating point. Widths change from one iteration to the next, so they are given at the launch
// (see numbers.cl), and nothing is compiled again.
//
// A work-item takes one entry of a stack of integer matrices, which is stored as [matrix][row][column].
#include "lanes.cl"
#include "matrix/numbers.cl"
#include "matrix/rounder.cl"

// An operand has its own `strides` along those axes, so it may be transposed or broadcast.
#define FIND_ENTRY                                         \
    if (get_global_id(0) >= items) return;                 \
    const uint n = first + get_global_id(0);               \
    const uint matrix = n / columns / rows, row = n / columns % rows, column = n % columns;
#define INDEX_IN(strides) (matrix * (strides).s0 + row * (strides).s1 + column * (strides).s2)

// Returns word w of a number: zero below its lowest, and the sign above its highest.
INLINE uint word_of(global const uint *number, ulong8 form, int w) {
    if (w < 0) return 0;
    const uint x = number[min(w, WORDS_OF(form) - 1) * WORD_STRIDE(form)];
    return w < WORDS_OF(form) ? x : SIGN(x);
}

// Returns the 32 bits from bit `at` up.
INLINE uint bits_of(global const uint *number, ulong8 form, int at) {
    return upsample(word_of(number, form, (at >> 5) + 1), word_of(number, form, at >> 5)) >> (at & 31);
}

// Returns the signed bit length of a number, or 0 for zero.
INLINE int length_of(global const uint *number, ulong8 form) {
    int w = WORDS_OF(form) - 1;
    const uint sign = SIGN(number[w * WORD_STRIDE(form)]);
    while (w && number[w * WORD_STRIDE(form)] == sign) w--;
    const uint top = number[w * WORD_STRIDE(form)];
    return w || top || sign ? 32 * w + 33 - (int)clz(top ^ sign) : 0;
}

// Adds two operands, each shifted, floored and then multiplied by a small weight. Their `weights` have the one for
// entries below the diagonal, on it and above it, and then the shift. The sum must fit `total` words, and is marked if
// it does not fit the result.
kernel void combine(ulong items, ulong first, uint rows, uint columns,
                    global const uint *a, ulong8 a_form, ulong4 a_strides, int4 a_weights,
                    global const uint *b, ulong8 b_form, ulong4 b_strides, int4 b_weights,
                    global uint *out, ulong8 form, int total) {
    FIND_ENTRY
    const long a_weight = row > column ? a_weights.s0 : row == column ? a_weights.s1 : a_weights.s2;
    const long b_weight = row > column ? b_weights.s0 : row == column ? b_weights.s1 : b_weights.s2;
    a += NUMBER_AT(a_form, INDEX_IN(a_strides)), b += NUMBER_AT(b_form, INDEX_IN(b_strides));
    rounder r = NEW_ROUNDER;
    long carry = 0;
    for (int w = 0; w < total; w++) {
        carry >>= 32;
        if (a_weight) carry += a_weight * bits_of(a, a_form, 32 * w - a_weights.s3);
        if (b_weight) carry += b_weight * bits_of(b, b_form, 32 * w - b_weights.s3);
        uint x = carry;
        if (rounded(&r, &x, w, 0, WORDS_OF(form))) out[NUMBER_AT(form, n) + w * WORD_STRIDE(form)] = x;
    }
    MARKS_OF(out, form)[n] = r.overflow ? OVERFLOW : 0;
}

// Adds `sign` times_mod word column w of x y to *lower and *upper, which count units of 1 and of 2^32.
// The words are multiplied as unsigned, and a negative factor then takes the other one off again.
INLINE void add_column(long *lower, long *upper, int sign, int w, global const uint *x, ulong8 x_form,
                       global const uint *y, ulong8 y_form) {
    const int x_words = WORDS_OF(x_form), y_words = WORDS_OF(y_form);
    long low = 0, high = 0;
    for (int i = max(0, w - y_words + 1); i < min(x_words, w + 1); i++) {
        const ulong product = (ulong)x[i * WORD_STRIDE(x_form)] * y[(w - i) * WORD_STRIDE(y_form)];
        low += (uint)product, high += product >> 32;
    }
    const bool x_negative = word_of(x, x_form, x_words), y_negative = word_of(y, y_form, y_words);
    if (x_negative && w >= x_words && w < x_words + y_words) low -= y[(w - x_words) * WORD_STRIDE(y_form)];
    if (y_negative && w >= y_words && w < x_words + y_words) low -= x[(w - y_words) * WORD_STRIDE(x_form)];
    low += x_negative && y_negative && w == x_words + y_words;
    *lower += sign * low, *upper += sign * high;
}

// Sums `depth` products of a and b, times `sign`, and as many of c and d, times `second_sign`. It stores the sum from
// word `low` up. An operand's fourth stride leads to its next term. The lowest columns are skipped, which makes the
// result off by less than two ulps.
kernel void sum_products(ulong items, ulong first, uint rows, uint columns, uint depth, int low,
                         global const uint *a, global const uint *c, ulong8 a_form, ulong4 a_strides,
                         global const uint *b, global const uint *d, ulong8 b_form, ulong4 b_strides,
                         int sign, int second_sign, global uint *out, ulong8 form) {
    FIND_ENTRY
    long lower = 0;
    for (int w = max(low - 3, 0); w < low + WORDS_OF(form); w++) {
        long upper = 0;
        ulong i = INDEX_IN(a_strides), j = INDEX_IN(b_strides);
        for (uint k = 0; k < depth; k++, i += a_strides.s3, j += b_strides.s3) {
            const ulong x = NUMBER_AT(a_form, i), y = NUMBER_AT(b_form, j);
            add_column(&lower, &upper, sign, w, a + x, a_form, b + y, b_form);
            if (second_sign) add_column(&lower, &upper, second_sign, w, c + x, a_form, d + y, b_form);
        }
        if (w >= low) out[NUMBER_AT(form, n) + (w - low) * WORD_STRIDE(form)] = lower;
        lower = (lower >> 32) + upper;
    }
    MARKS_OF(out, form)[n] = 0;
}

kernel void clear(ulong items, global int *longest) {
    if (get_global_id(0) < items) *longest = 0;
}

// Raises *longest to the greatest signed bit length of an entry. A work-item takes many entries, `stride` apart, so
// that few wait for the atomic.
kernel void measure(ulong items, ulong first, ulong size, uint stride, global const uint *a, ulong8 form,
                    global int *longest) {
    if (get_global_id(0) >= items) return;
    int length = 0;
    for (ulong n = first + get_global_id(0); n < size; n += stride)
        length = max(length, length_of(a + NUMBER_AT(form, n), form));
    atomic_max(longest, length);
}

// Converts each entry to mantissa * 2^exponent, floored to a mantissa whose signed bit length is 64.
kernel void to_floating(ulong items, ulong first, global const uint *a, ulong8 form, global long *mantissas,
                        global int *exponents) {
    if (get_global_id(0) >= items) return;
    const ulong n = first + get_global_id(0);
    a += NUMBER_AT(form, n);
    const int exponent = exponents[n] = length_of(a, form) - 64;
    mantissas[n] = upsample(bits_of(a, form, exponent + 32), bits_of(a, form, exponent));
}

// Sets each entry to floor(mantissa * 2^exponent).
kernel void from_floating(ulong items, ulong first, global const long *mantissas, global const int *exponents,
                          global uint *out, ulong8 form) {
    if (get_global_id(0) >= items) return;
    const ulong n = first + get_global_id(0);
    for (int w = 0; w < WORDS_OF(form); w++) {
        const int at = 32 * w - exponents[n];
        out[NUMBER_AT(form, n) + w * WORD_STRIDE(form)] =
            at <= -32 ? 0 : at < 0 ? (uint)mantissas[n] << -at : mantissas[n] >> min(at, 63);
    }
    MARKS_OF(out, form)[n] = 0;
}
