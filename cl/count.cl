// Fills an array of int64 with 0, 1, 2, ... Such arrays are always in the transposed layout.
#include "basics.cl"
#include "layouts.cl"

kernel void count(uint items, global uint *to, uint pitch) {
    const uint n = get_global_id(0);
    if (n >= items) return;
    to[n] = n, to[(size_t)pitch + n] = 0, MARKS(to, 2, pitch)[n] = 0;
}
