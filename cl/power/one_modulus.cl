// Raises each number of an array R, in place, to the power in an array C, modulo one number m. Neither is negative, and
// a base is below 2^BITS. A result is only partly reduced: it is congruent to the power, and below 2^(BITS + 18). m
// itself is not passed, only the matrix by which fold.cl reduces. bigfix/_integers/_folding.py launches this.
//
// The host defines:
//   R_LAYOUT, R_WORDS, C_LAYOUT, C_WORDS   the layout and the width of each array
//   BITS                                   the bit length of m, rounded up to whole words
//   LIMB, LIMBS, BLOCK, WINDOW             as for montgomery.cl; LIMB is 52
//   STEPS, TILE_STEPS                      the shape of the matrix; see fold.cl
//   TEAM, GROUP                            the work-items in a warp, and in a work-group
//   LANES, PTX                             as for lanes.cl; LANES is 1
//
// The exponent is read in fixed windows, and `window_tables` has 2^WINDOW numbers for each work-item. A work-group
// multiplies in step, so a digit of 0 takes a product too, with 1, unless all its digits are 0.
#include "lanes.cl"
#include "layouts.cl"
#include "tensor/warp.cl"
#include "tensor/operand_tiles.cl"
#if PTX
typedef local uint *slot;
#include "tensor/sm_90a.cl"
#else
#define DECLARE_LOCAL(name, words) local uint name[words] __attribute__((aligned(16)));
#endif

typedef struct { global uint *words; uint n, pitch; } element;
#define R_PLACE element
#define C_PLACE element
#define R(w) r.words[AT(R_LAYOUT, w, r.n, R_WORDS, r.pitch)]
#define C(w) c.words[AT(C_LAYOUT, w, c.n, C_WORDS, c.pitch)]
#define SET_R(w, value) R(w) = (value)
#define OWN(name) folded_##name
#define OVER_WORDS ROLLED

// Returns whether any work-item of the group votes true. Without PTX, the work-group is one team.
INLINE bool any_in_group(team_t team, uint vote) {
#if PTX
    asm volatile("{.reg .pred p; setp.ne.u32 p,%0,0; bar.red.or.pred p,0,p; selp.u32 %0,1,0,p;}"
                 : "+r"(vote) :: "memory");
    return vote;
#else
    return team_vote(team, vote);
#endif
}

#include "power/limbs.cl"
#include "power/folded.cl"

kernel void raise_in_place(uint count, uint first, global uint *bases, uint base_pitch, global uint *exponents,
                           uint exponent_pitch, global const uint4 *restrict matrix, global double2 *window_tables) {
    JOIN_TEAM
    DECLARE_LOCAL(memory, 4 * (2 * TILE_VECTORS + PAIRS * PITCH))
    local uint4 *const buffers = (local uint4 *)memory;
    local double2 *const u = (local double2 *)memory + 2 * TILE_VECTORS + get_local_id(0);
    const uint item = get_global_id(0);
    // All of a work-group multiply together, so those past the end repeat the last element.
    const uint n = first + min(item, count - 1);
    const element r = {bases, n, base_pitch}, c = {exponents, n, exponent_pitch};
    global double2 *const table = window_tables + (size_t)item * (LIMBS / 2 << WINDOW);
#define ROW(digit) (table + (digit) * (LIMBS / 2))

    int length = 32 * C_WORDS;  // of the longest exponent in the work-group
    ROLLED while (length > 32 && !any_in_group(team, C(length / 32 - 1))) length -= 32;
    ROLLED while (length > 1 && !any_in_group(team, BITS_AT(C, C_WORDS, length - 1, 1u))) length--;
    const int window = WINDOW_FOR(length);
#define DIGIT(at) BITS_AT(C, C_WORDS, at, (1u << window) - 1)

    double2 v[LIMBS / 2];
    _Pragma("unroll 4") for (int k = 0; k < LIMBS / 2; k++) {
        ROW(0)[k] = (double2)(k == 0, 0);
        ROW(1)[k] = u[k * PITCH] = v[k] = (double2)(LIMB_OF(R, 2 * k), LIMB_OF(R, 2 * k + 1));
    }
    ROLLED for (int row = 2; row < 1 << window; row++) {
        OWN(multiply)(u, (double *)v, false, FOLDING);
        OVER_PAIRS ROW(row)[k] = u[k * PITCH];
    }

    int at = (length - 1) / window * window;
    uint digit = DIGIT(at);
    OVER_PAIRS u[k * PITCH] = ROW(digit)[k];
    ROLLED while ((at -= window) >= 0) {
        digit = DIGIT(at);
        ROLLED for (int bit = 0; bit < window; bit++) OWN(multiply)(u, (double *)v, true, FOLDING);
        if (!any_in_group(team, digit)) continue;
        OVER_PAIRS v[k] = ROW(digit)[k];
        OWN(multiply)(u, (double *)v, false, FOLDING);
    }
    OVER_PAIRS v[k] = u[k * PITCH];
    barrier(CLK_GLOBAL_MEM_FENCE);  // those past the end have read the last base
    if (item < count) OWN(put_limbs)(r, (double *)v);
}
