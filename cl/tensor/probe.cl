// The device's test kernels, for a card of sm_90. `reserve` is never launched: whether it builds tells if the driver
// accepts PTX that is retargeted to sm_90a and declares SLOT_WORDS of local memory. See bigfix/_runtime/_probe.py.
#include "probe.cl"
typedef local uint *slot;
#include "tensor/sm_90a.cl"

kernel void reserve(uint items, global uint *x) {
    DECLARE_LOCAL(words, SLOT_WORDS)
    words[x[0]] = items;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[1] = words[x[2]];
}
