// The test kernels, and one that is never launched. Whether it builds tells if the driver takes amended PTX with
// SLOT_WORDS of local memory.
#include "probe.cl"
typedef local uint *slot;
#include "tensor/sm_90a.cl"

kernel void reserve(uint items, global uint *x) {
    DECLARE_LOCAL(words, SLOT_WORDS)
    words[x[0]] = items;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[1] = words[x[2]];
}
