// Converts Python ints to two's complement numbers in LAYOUT, one for each work-item, from element `first` on.
// A row of the input, from bigfix/_numbers/_digits.py, has the `count` 30-bit digits of the magnitude as CPython
// stores them, and then 1 if the number is negative.
#include "basics.cl"
#include "layouts.cl"

kernel void digits(ulong items, global const uint *restrict rows, uint count, uint first,
                   global uint *restrict to, uint words, uint span, uint pitch) {
    if (get_global_id(0) >= items) return;
    const uint n = first + get_global_id(0);
    global const uint *digit = rows + get_global_id(0) * (count + 1);
    const uint negative = digit[count];
    ulong waiting = 0, carry = negative;  // -x is ~x + 1
    for (uint w = 0, held = 0; w < words; w++) {
        for (; held < 32; held += 30) waiting |= (ulong)*digit++ << held;
        carry += (uint)waiting ^ -negative;
        to[AT(LAYOUT, w, n, words, pitch)] = (uint)carry;
        carry >>= 32, waiting >>= 32, held -= 32;
    }
    MARKS(to, span, pitch)[n] = 0;
}
