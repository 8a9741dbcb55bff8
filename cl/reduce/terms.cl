// Reads the terms of a carry-save sum: an array in LAYOUT, or, if PARTIAL, the column sums of an earlier pass.
//
// A column is word w of every number, the top word taken as signed. Up to 2^31 of them sum to a long
// without loss, in any order, so the carries can wait until the end. Column `words` has the marks.
#include "reduce/runs.cl"

#if PARTIAL
typedef long term;
#define IN_ROWS 0
#define TERM(w, n) from[(size_t)(w) * pitch + (n)]
#define MARK(n) TERM(words, n)
#else
typedef uint term;
#define IN_ROWS IS_ROWS(LAYOUT)
// Flipping the top bit adds 2^31 to a signed word, and makes it an unsigned one.
#define BIAS(w) ((w) == words - 1 ? 0x80000000u : 0u)
#define TERM(w, n) ((long)(from[AT(LAYOUT, w, n, words, pitch)] ^ BIAS(w)) - BIAS(w))
#define MARK(n) MARKS(from, span, pitch)[n]
#endif
