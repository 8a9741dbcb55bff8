// The kernels that test a device when it is first opened; see bigfix/_runtime/_probe.py. `probe` shows whether its
// compiler works, and `chains` how fast its doubles are.
#include "lanes.cl"

// Passes whole vectors to the built-in functions and back, as the arithmetic does. For each of LANES words
// of x, writes its square to `squares`, and the upper half of that over the word.
kernel void probe(uint items, global uint *x, global ulong *squares) {
    const word factor = LOAD_LANES(x);
    wide square = 0;
    add_product(&square, factor, factor);
    STORE_LANES(square, squares);
    STORE_LANES(NARROW(square >> 32), x);
}

// Eight independent chains of multiply-adds in one type, for timing.
#define RUN_CHAINS(type)                                                                            \
    {                                                                                               \
        type x[8], step = (type)get_global_id(0) / items;                                           \
        UNROLL for (int k = 0; k < 8; k++) x[k] = k;                                                \
        _Pragma("unroll 8") for (uint left = steps; left; left--)                                   \
            UNROLL for (int k = 0; k < 8; k++) x[k] = fma(x[k], step, step);                        \
        results[get_global_id(0)] = x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7];          \
    }

kernel void chains(uint items, uint doubles, uint steps, global float *results) {
#if CHAINS
    if (get_global_id(0) >= items) return;
    if (doubles) RUN_CHAINS(double)
    else RUN_CHAINS(float)
#endif
}
