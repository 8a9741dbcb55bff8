// Macros for every kernel.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))

// No function returns a struct: inlined, that leaves an intrinsic that Oclgrind does not know.
#define INLINE static inline __attribute__((always_inline))
// PoCL compiles what is inlined into a kernel three times over, and what the kernel calls once.
#define CALLED static __attribute__((noinline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

// The loop `for (int i = from; i < to; i += step)`, for bounds that may be constants. It has to end on `!=`.
// NVIDIA's compiler (CUDA 13.0) makes `<` unsigned, since i is never negative, and may then move the test to an
// index such as i - 7, which is. That ends the loop after one round. Equality holds whatever is added to i.
#define FIRST_PAST(from, to, step) ((from) + CEIL_DIV(MAX((to) - (from), 0), step) * (step))
#define FOR_STEPS(i, from, to, step) for (int i = (from); i != FIRST_PAST(from, to, step); i += (step))
