// Where a number lives. A place is a type T with get_T(x, w) and, if it can be written, put_T(x, w, v).
// Word 0 is the lowest of a two's complement integer. view.cl adds the places inside arrays.
//
// Every primitive is a template, pasted once for each combination of its parameters (_source.py):
//   NAME                        the name of this instance
//   R_PLACE, A_PLACE, B_PLACE   the types of its result `r` and its operands `a` and `b`
//   R_WORDS, A_WORDS, B_WORDS   their lengths, multiples of 3
//   S_PLACE, S_WORDS            the same for a second result `s`
//   C_PLACE, C_WORDS            and for a third operand `c`; further results are T and U, and operands D and E
// A result never shares memory with an operand, unless the primitive says that it may.
//
// The host defines, for a whole program:
//   SCRATCH_LAYOUT   the layout of the scratch, in which each worker counts as one long number
//   SLOT_STEP        the distance between two words of a slot: a worker's part of local memory
//   UNROLLED         1 where numbers live in registers, so that every index has to be a constant
//   INLINED          0 where primitives are called, so that a long program compiles sooner
//   CALLS_PRODUCTS   1 where products in registers are called even if all else is inlined

// get_three_T(x, w, three) reads the words from a multiple of 3, which hold four limbs.
#define ONE_BY_ONE(T)                                                                               \
    INLINE void JOIN(get_three_, T)(T x, int w, word *three) {                                      \
        UNROLL for (int k = 0; k < 3; k++) three[k] = JOIN(get_, T)(x, w + k);                      \
    }

enum { is_local_slot = 1, is_local_registers = 0, is_local_scratch = 0, is_local_integer = 0, is_local_scalar = 0 };

typedef word *registers;
INLINE word get_registers(registers x, int w) { return x[w]; }
INLINE void put_registers(registers x, int w, word value) { x[w] = value; }

#define IN_SCRATCH(w) AT(SCRATCH_LAYOUT, w, 0, 0, get_global_size(0))
typedef global word *scratch;
INLINE word get_scratch(scratch x, int w) { return x[IN_SCRATCH(w)]; }
INLINE void put_scratch(scratch x, int w, word value) { x[IN_SCRATCH(w)] = value; }
INLINE void get_three_scratch(scratch x, int w, word *three) {
    UNROLL for (int k = 0; k < 3; k++) three[k] = get_scratch(x + IN_SCRATCH(w), k);
}

typedef local word *slot;
#define DECLARE_LOCAL(name, words) local word name[words] __attribute__((aligned(64)));
INLINE word get_slot(slot x, int w) { return x[w * SLOT_STEP]; }
INLINE void put_slot(slot x, int w, word value) { x[w * SLOT_STEP] = value; }

// A 64-bit integer serves as a number of three words.
INLINE word get_integer(integer x, int w) { return NARROW(AS_WIDE(x >> (w == 0 ? 0 : w == 1 ? 32 : 63))); }

// A scalar is the same for all elements. The host passes it as four words, of which a number has three.
typedef uint4 scalar;
INLINE word get_scalar(scalar x, int w) { return (word)(w == 0 ? x.s0 : w == 1 ? x.s1 : x.s2); }
INLINE integer scalar_integer(scalar x) { return (integer)(long)upsample(x.s1, x.s0); }
INLINE word scalar_word(scalar x) { return (word)(0u - x.s0); }

ONE_BY_ONE(registers)
ONE_BY_ONE(slot)
ONE_BY_ONE(integer)
ONE_BY_ONE(scalar)

#define A(w) JOIN(get_, A_PLACE)(a, w)
#define B(w) JOIN(get_, B_PLACE)(b, w)
#define C(w) JOIN(get_, C_PLACE)(c, w)
#define SET_R(w, value) JOIN(put_, R_PLACE)(r, w, value)
#define OWN(helper) JOIN(NAME, _##helper)

// In these, X is A or B, and `sign` is its SIGN_OF.
#define SIGN_OF(X) SIGN(X(X##_WORDS - 1))
// Word w for any w: zeros lie below a number and copies of its sign above.
#define EXTENDED(X, sign, w) ((w) < 0 ? ZERO : (w) >= X##_WORDS ? (sign) : X(w))
// The same without a branch, from x, the nearest word that exists.
INLINE word extended(word x, word sign, int w, int words) { return w < 0 ? ZERO : w >= words ? sign : x; }
// Word w of floor(X * 2^shift), for a constant shift of either sign.
#define SHIFTED(X, sign, w, shift)                                                                  \
    funnel(EXTENDED(X, sign, (w) + (-(shift) >> 5)),                                                \
           (shift) % 32 ? EXTENDED(X, sign, (w) + (-(shift) >> 5) + 1) : ZERO, -(shift) & 31)
// A run-time shift count, cut to where it changes a result of `words` words, plus 32 A_WORDS so that it is not
// negative. It is never negated: NVIDIA's assembler (CUDA 13.0) computes w + (-x >> 5) as w - (x >> 5).
#define RAISED(count, words)                                                                        \
    AS_WIDE(clamp(count, (integer)(-32 * A_WORDS), (integer)(32 * (words))) + 32 * A_WORDS)
// Word `from` of SOURCE, which is A or a copy of it, extended by `sign`. `from` is an expression of `lane`.
// If the lanes are `alike`, one read serves them all.
#define GATHER(x, sign, from, alike)                                                                \
    {                                                                                               \
        x = ZERO;                                                                                   \
        ROLLED for (int lane = 0; lane < ((alike) ? 1 : LANES); lane++) {                           \
            const int at = (from);                                                                  \
            const word read = extended(SOURCE(clamp(at, 0, A_WORDS - 1)), sign, at, A_WORDS);       \
            x |= read & ((alike) ? ONES : MASK(lane_numbers() == (uint)lane));                      \
        }                                                                                           \
    }
// Declares an array that should stay in registers. NVIDIA's compiler (CUDA 13.0) merges the plain arrays of inlined
// functions if they have one length. So one that is indexed at run time would take the others to memory with it.
#define UNMERGED(name, words) struct { word at[words]; } name##_struct; word *const name = name##_struct.at;
// How many words hold X * 2^shift.
#define REACH(X, shift) (X##_WORDS - (-(shift) >> 5))
