// R = floor(A * 2^count), cut to R_WORDS, for a count of either sign that differs from lane to lane.

PRIMITIVE void NAME(R_PLACE r, A_PLACE a, integer count) {
#if UNROLLED
    // Registers cannot be indexed at run time, so that is done on a copy, which goes to memory.
    word copy[A_WORDS];
    UNROLL for (int w = 0; w < A_WORDS; w++) copy[w] = A(w);
#define SOURCE(w) copy[w]
#else
#define SOURCE(w) A(w)
#endif
    const word sign = SIGN_OF(A);
    const wide up = RAISED(count, R_WORDS), bits = up & 31;
    uint words[LANES];
    STORE_LANES(NARROW(up >> 5), words);
    const bool alike = !ANY_LANE(MASK(NARROW(up >> 5) != words[0]));

    word low = ZERO;
    OVER_WORDS for (int w = 0; w <= R_WORDS; w++) {
        word high;
        GATHER(high, sign, w - 1 + A_WORDS - words[lane], alike)
        if (w > 0) SET_R(w - 1, NARROW((WIDEN(high) << 32 | WIDEN(low)) << bits >> 32));
        low = high;
    }
}
