// Passes whole vectors to the built-in functions and back, as the arithmetic does. For each of LANES words
// of x, writes its square to `squares`, and the upper half of that over the word.
#include "lanes.cl"

kernel void probe(uint items, global uint *x, global ulong *squares) {
    const word factor = LOAD_LANES(x);
    wide square = 0;
    add_product(&square, factor, factor);
    STORE_LANES(square, squares);
    STORE_LANES(NARROW(square >> 32), x);
}
