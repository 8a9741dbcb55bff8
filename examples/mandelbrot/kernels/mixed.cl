// The terms in c z^k and c^2 of the BLAs of bla.cl, which only a MIXED build has.
//
// Near a parabolic point, b c outgrows epsilon |Z| within a few iterations, while z stays small for millions. With these
// terms, b c may reach about sqrt(epsilon) |Z|. The host also raises TERMS, since the time that a pixel spends outside
// the radius there goes with its inverse square.

#if MIXED
INLINE void narrow_mixed(Bla *bla, int bits) {
    for (int k = 0; k < TERMS; k++) bla->s[k].e = max(bla->s[k].e - (k + 1) * min(bits, 1 << 24), ZERO_EXPONENT);
}

// Gives `first` the s and d of its merger with `second`, whose variable is v = g u P and whose radius is 2^next_z.
// Returns by how many bits the radius must shrink for s to fall as q has to.
//
// Write each as F(z) + c B(u) + d c^2. The merger's B is F2'(F1(z)) B1(u) + B2(v), and its d is
// a2 d1 + (F2''(0) b1 / 2 + B2'(0)) b1 + d2.
INLINE float merge_mixed(Bla *first, Bla second, int terms, Complex g, int next_z, float log_ratio) {
    const Floatexp b = first->b.at[0];
    Complex slope[TERMS + 1] = {{ONE, 0}}, power[TERMS + 1] = {{ONE, 0}};  // F2' / a2 and v^(k + 1), as series in u
    Floatexp later[TERMS];
    for (int k = 0; k < TERMS; k++) later[k] = FLOATEXP_ZERO;
    for (int k = 0; k < terms; k++) {
        for (int j = TERMS; j > 0; j--) power[j] = multiply(g, power[j - 1]);
        power[0] = (Complex){0};
        times_series(power, first->q);
        for (int j = k; j < TERMS; j++) {
            slope[j + 1] = multiply_add(times_whole(second.q[k], k + 2), power[j + 1], slope[j + 1]);
            later[j] = floatexp_add(later[j], floatexp_multiply(second.s[k], normalised(power[j + 1], 0)));
        }
    }
    const float log_b = fmax(log_size(second.a) + log_size(b), log_largest(second.b));  // before any cancelling
    float excess = 0;
    for (int k = TERMS - 1; k >= 0; k--) {
        Floatexp sum = floatexp_add(first->s[k], floatexp_multiply(b, normalised(slope[k + 1], 0)));
        for (int j = 0; j < k; j++) sum = floatexp_add(sum, floatexp_multiply(first->s[j], normalised(slope[k - j], 0)));
        first->s[k] = floatexp_add(floatexp_multiply(second.a, sum), later[k]);
        excess = fmax(excess, (log_size(first->s[k]) - log_b - log2(k + 2.0f)) / (k + 1) - log_ratio);
    }
    Floatexp bend = floatexp_multiply(floatexp_multiply(second.a, normalised(second.q[0], 0)), b);
    bend = floatexp_add(bend, second.s[0]);
    bend = floatexp_multiply(normalised(bend.m, bend.e - next_z), b);
    first->d = floatexp_add(floatexp_add(floatexp_multiply(second.a, first->d), bend), second.d);
    return excess;
}

// Adds s[0] u + s[1] u^2 + ... + d c to the factor of c. `fine_u` is u with an exponent, so that it cannot underflow.
INLINE void add_mixed(Linear *b, global const Bla *bla, Complex u, Floatexp fine_u, Floatexp c) {
    Floatexp mixed = FLOATEXP_ZERO;  // summed at one exponent, which is far quicker than normalising each term
#pragma unroll
    for (int k = 0; k < TERMS; k++) mixed.e = max(mixed.e, bla->s[k].e);
#pragma unroll
    for (int k = TERMS - 1; k >= 0; k--) mixed.m = multiply_add(mixed.m, u, scaled(bla->s[k].m, bla->s[k].e - mixed.e));
    mixed = floatexp_multiply(normalised(mixed.m, mixed.e), fine_u);
    b->at[0] = floatexp_add(b->at[0], floatexp_add(mixed, floatexp_multiply(bla->d, c)));
}
#else
INLINE void narrow_mixed(Bla *bla, int bits) {}
INLINE float merge_mixed(Bla *first, Bla second, int terms, Complex g, int next_z, float log_ratio) { return 0; }
INLINE void add_mixed(Linear *b, global const Bla *bla, Complex u, Floatexp fine_u, Floatexp c) {}
#endif
