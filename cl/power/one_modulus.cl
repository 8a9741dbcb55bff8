// Raises each number of an array R, in place, to the power in an array C, modulo one number. Neither is negative.
// A base is below 2^BITS. A result has the right remainder and is below 2^(BITS + 18).
//
// The host defines LAYOUT and WORDS for R and C, as in R_LAYOUT; LIMB, LIMBS, BLOCK and WINDOW, as for montgomery.cl;
// STEPS and RUN, for fold.cl; and GROUP, the size of a work-group. `tables` has 2^WINDOW numbers for each work-item.
// The exponent is read by windows as in windows.cl, but a digit of 0 takes a product too: that with 1.
#include "lanes.cl"
#include "layouts.cl"
#include "tensor/warp.cl"
#include "tensor/slabs.cl"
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

// Without PTX, a work-group is one team.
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
                           uint exponent_pitch, global const uint4 *restrict matrix, global double2 *tables) {
    JOIN_TEAM
    DECLARE_LOCAL(memory, 4 * (2 * PIECE + PAIRS * PITCH))
    local uint4 *const ring = (local uint4 *)memory;
    local double2 *const u = (local double2 *)memory + 2 * PIECE + get_local_id(0);
    const uint item = get_global_id(0);
    // All of a work-group multiply together, so those past the end repeat the last element.
    const uint n = first + min(item, count - 1);
    const element r = {bases, n, base_pitch}, c = {exponents, n, exponent_pitch};
    global double2 *const table = tables + (size_t)item * (LIMBS / 2 << WINDOW);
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
        OWN(multiply)(u, (double *)v, false, MODULUS);
        OVER_PAIRS ROW(row)[k] = u[k * PITCH];
    }

    int at = (length - 1) / window * window;
    uint digit = DIGIT(at);
    OVER_PAIRS u[k * PITCH] = ROW(digit)[k];
    ROLLED while ((at -= window) >= 0) {
        digit = DIGIT(at);
        ROLLED for (int bit = 0; bit < window; bit++) OWN(multiply)(u, (double *)v, true, MODULUS);
        if (!any_in_group(team, digit)) continue;
        OVER_PAIRS v[k] = ROW(digit)[k];
        OWN(multiply)(u, (double *)v, false, MODULUS);
    }
    OVER_PAIRS v[k] = u[k * PITCH];
    barrier(CLK_GLOBAL_MEM_FENCE);  // those past the end have read the last base
    if (item < count) OWN(put_limbs)(r, (double *)v);
}
