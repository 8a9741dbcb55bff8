// Where a number lives. A place is a type T with get_T(x, w) and, if it can be written, put_T(x, w, v).
// Word 0 is the lowest of a two's complement integer. view.cl adds the places inside arrays.
//
// Every primitive is a template, pasted once for each combination of its parameters (_source.py):
//   NAME                        the name of this instance
//   R_PLACE, A_PLACE, B_PLACE   the types of its result `r` and its operands `a` and `b`
//   R_WORDS, A_WORDS, B_WORDS   their lengths, multiples of 3
// A result never shares memory with an operand, unless the primitive says that it may.
//
// The host defines SCRATCH_LAYOUT, in which each worker counts as one long number, and SHARED_STEP, the
// distance between two words that one worker has in local memory.

// get_three_T(x, w, three) reads the words from a multiple of 3, which hold four limbs.
#define ONE_BY_ONE(T)                                                                               \
    INLINE void JOIN(get_three_, T)(T x, int w, word *three) {                                      \
        UNROLL for (int k = 0; k < 3; k++) three[k] = JOIN(get_, T)(x, w + k);                      \
    }

typedef word *registers;
INLINE word get_registers(registers x, int w) { return x[w]; }
INLINE void put_registers(registers x, int w, word value) { x[w] = value; }

#define IN_SCRATCH(w) AT(SCRATCH_LAYOUT, w, 0, 0, get_global_size(0))
typedef global word *scratch;
INLINE word get_scratch(scratch x, int w) { return x[IN_SCRATCH(w)]; }
INLINE void put_scratch(scratch x, int w, word value) { x[IN_SCRATCH(w)] = value; }

typedef local word *shared;
INLINE word get_shared(shared x, int w) { return x[w * SHARED_STEP]; }
INLINE void put_shared(shared x, int w, word value) { x[w * SHARED_STEP] = value; }

// A 64-bit integer serves as a number of three words.
INLINE word get_integer(integer x, int w) { return NARROW(AS_WIDE(x >> (w == 0 ? 0 : w == 1 ? 32 : 63))); }

ONE_BY_ONE(registers)
ONE_BY_ONE(scratch)
ONE_BY_ONE(shared)
ONE_BY_ONE(integer)

#define A(w) JOIN(get_, A_PLACE)(a, w)
#define B(w) JOIN(get_, B_PLACE)(b, w)
#define SET_R(w, value) JOIN(put_, R_PLACE)(r, w, value)
#define OWN(helper) JOIN(NAME, _##helper)

// In these, X is A or B, and `sign` is its SIGN_OF.
#define SIGN_OF(X) SIGN(X(X##_WORDS - 1))
// Word w for any w: zeros lie below a number and copies of its sign above.
#define EXTENDED(X, sign, w) ((w) < 0 ? ZERO : (w) >= X##_WORDS ? (sign) : X(w))
// Word w of floor(X * 2^shift), for a constant shift of either sign.
#define SHIFTED(X, sign, w, shift)                                                                  \
    funnel(EXTENDED(X, sign, (w) + (-(shift) >> 5)),                                                \
           (shift) % 32 ? EXTENDED(X, sign, (w) + (-(shift) >> 5) + 1) : ZERO, -(shift) & 31)
// A run-time shift count, cut to where it makes a difference, plus 32 A_WORDS so that it is not negative.
// It is never negated: NVIDIA's assembler (CUDA 13.0) computes w + (-x >> 5) as w - (x >> 5).
#define RAISED(count) AS_WIDE(clamp(count, (integer)(-32 * A_WORDS), (integer)(32 * R_WORDS)) + 32 * A_WORDS)
// How many words hold X * 2^shift.
#define REACH(X, shift) (X##_WORDS - (-(shift) >> 5))
