// A seed is a point of the reference orbit with 120 bits of fraction, from which the next `run` points are recomputed.
// Each part is limb[0] 2^-LIMB_BITS + limb[1] 2^(-2 LIMB_BITS). It is valid only if the part is below 8 in size.
typedef struct { long x[2], y[2], run; } Seed;
