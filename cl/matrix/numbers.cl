// Addresses arrays whose width and layout are given at the launch, so that one compiled kernel serves them all.
//
// bigfix/_matrix/_launching.py describes an array by a ulong8, its `form`: the words in a number; the strides in words
// to a number's next word, to the next 32 numbers and to the next number; and the offset of the marks in bytes.
#include "basics.cl"

#define WORDS_OF(form) ((int)(form).s0)
#define WORD_STRIDE(form) ((form).s1)
#define NUMBER_AT(form, n) ((n) / 32 * (form).s2 + (n) % 32 * (form).s3)
#define MARKS_OF(words, form) ((global uchar *)(words) + (form).s4)

// A factor of a product is a stack of matrices. Its lines are the rows of the left factor, or the columns of the right
// one, and its depth is the axis that is summed. A `submatrix` of a factor or of the result is another ulong8: its
// first element, three strides, and its lines and depth. For the result, those two are its rows and columns.
#define ELEMENT_AT(submatrix, matrix, line, k) \
    ((submatrix).s0 + (matrix) * (submatrix).s1 + (line) * (submatrix).s2 + (k) * (submatrix).s3)
#define LINES_OF(submatrix) ((uint)(submatrix).s4)
#define DEPTH_OF(submatrix) ((uint)(submatrix).s5)
