// The low 64 bits of A, as an int64.

PRIMITIVE integer NAME(A_PLACE a) { return integer_from_words(A(0), A(1)); }
