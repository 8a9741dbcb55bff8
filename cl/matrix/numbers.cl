// Numbers whose width and layout are given at the launch, so that one kernel serves them all.
// bigfix/_matrix/_launching.py makes the description, a ulong8.
#include "basics.cl"

#define WORDS_OF(form) ((int)(form).s0)
#define WORD_STEP(form) ((form).s1)
#define NUMBER_AT(form, n) ((n) / 32 * (form).s2 + (n) % 32 * (form).s3)
#define MARKS_OF(words, form) ((global uchar *)(words) + (form).s4)

// A factor of a product is a stack of matrices. Its lines are the rows of the left factor, or the columns of the right
// one, and its depth is the axis that is summed. A piece of either, or of the result, is another ulong8.
#define ELEMENT_AT(piece, matrix, line, k) ((piece).s0 + (matrix) * (piece).s1 + (line) * (piece).s2 + (k) * (piece).s3)
#define LINES_OF(piece) ((uint)(piece).s4)
#define DEPTH_OF(piece) ((uint)(piece).s5)
