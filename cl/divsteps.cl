// The inner loop of a gcd: sixty divsteps (Bernstein and Yang, 2019) on the low bits of an odd f = A and any g = B.
// bigfix/_integers/_gcd.py applies their matrix to the whole numbers. Each step keeps the gcd of f and g:
//
//   if g is odd and delta > 0    f, g, delta = g, (g - f) / 2, 1 - delta
//   else if g is odd             g, delta = (g + f) / 2, 1 + delta
//   else                         g, delta = g / 2, 1 + delta
//
// So sixty steps depend only on the low sixty bits. They turn f and g into (u f + v g) / 2^60 and (q f + r g) / 2^60,
// where |u| + |v| and |q| + |r| are at most 2^60. delta starts at 1/2, so it is held as the integer
// `lead` = -delta - 1/2, which is negative exactly where delta is positive.

// Takes thirty steps without a branch, and returns the next `lead`. Their matrix fits 32-bit words. Its upper row is
// doubled where the lower one would be halved.
INLINE word OWN(thirty)(word f, word g, word lead, integer *matrix) {
    word u = 1, v = 0, q = 0, r = 1;
    _Pragma("unroll 5") for (int step = 0; step < 30; step++) {
        const word odd = -(g & 1), positive = SIGN(lead), swap = odd & positive;
        g += ((f ^ positive) - positive) & odd;
        q += ((u ^ positive) - positive) & odd;
        r += ((v ^ positive) - positive) & odd;
        f += g & swap, u += q & swap, v += r & swap;  // f + (g - f) is the old g
        g >>= 1, u <<= 1, v <<= 1;
        lead = (lead ^ swap) - 1;
    }
    matrix[0] = SIGN_EXTEND(u), matrix[1] = SIGN_EXTEND(v), matrix[2] = SIGN_EXTEND(q), matrix[3] = SIGN_EXTEND(r);
    return lead;
}

// Sets the matrix (u, v; q, r) of sixty steps, as the product of two for thirty, and returns the next `lead`.
INLINE integer OWN(sixty)(A_PLACE a, B_PLACE b, integer lead, integer *u, integer *v, integer *q, integer *r) {
    const wide f = WIDEN(A(1)) << 32 | WIDEN(A(0)), g = WIDEN(B(1)) << 32 | WIDEN(B(0));
    integer x[4], y[4];
    word next = OWN(thirty)(NARROW(f), NARROW(g), NARROW(AS_WIDE(lead)), x);
    next = OWN(thirty)(NARROW((AS_WIDE(x[0]) * f + AS_WIDE(x[1]) * g) >> 30),
                       NARROW((AS_WIDE(x[2]) * f + AS_WIDE(x[3]) * g) >> 30), next, y);
    *u = y[0] * x[0] + y[1] * x[2], *v = y[0] * x[1] + y[1] * x[3];
    *q = y[2] * x[0] + y[3] * x[2], *r = y[2] * x[1] + y[3] * x[3];
    return SIGN_EXTEND(next);
}
