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
