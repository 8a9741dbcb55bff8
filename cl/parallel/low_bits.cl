// The low 64 bits of A, as an int64. Every rank reads them.

PRIMITIVE integer NAME(team_t team, A_PLACE a) {
    const integer bits = integer_from_words(A(0), A(1));
    team_sync(team);
    return bits;
}
