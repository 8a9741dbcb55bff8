// The address of a word in each layout; see docs/internals/layouts.md. AT gives the index of the 32-bit word `w`
// of number `n`, in a buffer that has space for `pitch` numbers of `words` words.
// bigfix/_runtime/_layout.py sizes the buffers to match. One status byte per number follows the last word.

#define AT_transposed(w, n, words, pitch) ((size_t)(w) * (pitch) + (n))
#define AT_transposed3(w, n, words, pitch) (((size_t)((w) / 3) * (pitch) + (n)) * 3 + (w) % 3)
#define AT_tiled(w, n, words, pitch) (((size_t)((n) / 32) * (words) + (w)) * 32 + (n) % 32)
#define AT_rows(w, n, words, pitch) ((size_t)(n) * (words) + (w))
#define AT_padded(w, n, words, pitch) ((size_t)(n) * ((words) | 1) + (w))

#define AT(layout, w, n, words, pitch) JOIN(AT_, layout)((uint)(w), n, words, pitch)

// Whether the layout keeps each number in one piece.
#define IS_ROWS(layout) (AT(layout, 3, 0, 6, 2) == 3)

// The status bytes of the buffer `p`. `span` is the words that one number takes, padding included.
#define MARKS(p, span, pitch) ((global uchar *)((p) + (size_t)(span) * (pitch)))
