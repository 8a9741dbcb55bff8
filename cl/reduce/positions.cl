// Converts flat indices of an [outer, length, inner] array to int64 positions along its middle axis.
// If `from` is that array, and not null, each position gets the mark of its element.
#include "basics.cl"
#include "layouts.cl"

kernel void positions(uint items, global const uint *from, uint span, uint pitch, uint length, uint inner,
                      global const uint *indices, global uint *to, uint to_pitch) {
    const uint item = get_global_id(0);
    if (item >= items) return;
    const uint n = indices[item];
    to[item] = n / inner % length, to[(size_t)to_pitch + item] = 0;
    MARKS(to, 2, to_pitch)[item] = from ? MARKS(from, span, pitch)[n] : 0;
}
