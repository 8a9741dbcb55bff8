// A stable merge sort along the middle axis of an array of [outer, length, inner] in LAYOUT.
//
// The numbers stay where they are. What is sorted is a row of `length` entries for each outer and inner
// index, and an entry is a number's flat index and a 64-bit key. A lower key means a lower number, so only
// equal keys send a comparison to the numbers themselves.
#include "basics.cl"
#include "layouts.cl"

#define MARKED ULONG_MAX  // the key of every marked number, so that those come last
#define MANTISSA_BITS 40

// Flipping the sign bit gives the order of unsigned words.
#define WORD(w, n) (from[AT(LAYOUT, w, n, words, pitch)] ^ ((w) == words - 1 ? 0x80000000u : 0u))

// A key is a small floating-point number: the difference from the row's middle element, as its bit length
// and its leading MANTISSA_BITS. So keys also tell apart numbers that are small, or close together.
kernel void make_keys(uint items, global const uint *restrict from, uint words, uint span, uint pitch,
                      uint length, uint inner, global ulong *restrict keys, global uint *restrict indices) {
    const uint n = get_global_id(0);
    if (n >= items) return;
    const uint k = n / inner % length, middle = n + (length / 2 - k) * inner;

    // The sign shows only at the end. So this finds the top word, with the one below it, both of the
    // difference d and of ~d. The second is -d - 1, which is not negative where d is.
    ulong top = 0, flipped_top = 0;
    uint at = 0, flipped_at = 0, below = 0, flipped_below = 0;
    long borrow = 0;
    for (uint w = 0; w < words; w++) {
        const long difference = (long)WORD(w, n) - WORD(w, middle) + borrow;
        const uint x = (uint)difference;
        if (x) top = upsample(x, below), at = w;
        if (~x) flipped_top = upsample(~x, flipped_below), flipped_at = w;
        below = x, flipped_below = ~x, borrow = difference >> 32;
    }
    if (borrow) top = flipped_top, at = flipped_at;
    const uint zeros = clz(top | 1);
    const ulong size = top ? (ulong)(32 * at + 32 - zeros) << MANTISSA_BITS | top << zeros >> (64 - MANTISSA_BITS) : 0;

    const uint entry = (n / inner / length * inner + n % inner) * length + k;
    keys[entry] = MARKS(from, span, pitch)[n] ? MARKED : borrow ? (1ul << 62) - 1 - size : (1ul << 62) + size;
    indices[entry] = n;
}

INLINE bool number_is_less(global const uint *from, uint words, uint pitch, uint m, uint n) {
    uint w = words - 1;
    while (w > 0 && WORD(w, m) == WORD(w, n)) w--;
    return WORD(w, m) < WORD(w, n);
}

// Whether the entry at i, with the key x, has to stand before that at j, with the key y.
#define IS_LESS(x, i, y, j) \
    ((x) != (y) ? (x) < (y) : (x) != MARKED && number_is_less(from, words, pitch, indices[i], indices[j]))

// One pass: merges each pair of neighbouring sorted runs of `width` entries. A work-item writes `share`
// entries of a row. Of two equal numbers, that of the left run goes first.
kernel void merge(uint items, global const uint *restrict from, uint words, uint pitch, uint length,
                  uint width, uint share, global const ulong *restrict keys, global const uint *restrict indices,
                  global ulong *restrict to_keys, global uint *restrict to_indices) {
    if (get_global_id(0) >= items) return;
    const uint shares = CEIL_DIV(length, share), row = (uint)get_global_id(0) / shares * length;
    keys += row, indices += row, to_keys += row, to_indices += row;

    uint next = (uint)get_global_id(0) % shares * share;
    const uint last = min(next + share, length);
    while (next < last) {
        const uint start = next & ~(2 * width - 1), middle = min(start + width, length);
        const uint stop = min(middle + width, length), done = next - start;

        // Bisects for how many of the `done` entries before this one come from the left run.
        uint low = sub_sat(done, stop - middle), high = min(done, middle - start);
        while (low < high) {
            const uint guess = (low + high) / 2, i = start + guess, j = middle + done - 1 - guess;
            if (IS_LESS(keys[j], j, keys[i], i)) high = guess;
            else low = guess + 1;
        }
        for (uint i = start + low, j = middle + done - low; next < min(stop, last); next++) {
            const bool right = i == middle || (j < stop && IS_LESS(keys[j], j, keys[i], i));
            const uint taken = right ? j : i;
            to_keys[next] = keys[taken], to_indices[next] = indices[taken];
            i += !right, j += right;
        }
    }
}
