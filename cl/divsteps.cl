// The inner loop of a gcd: up to BATCHES batches of sixty divsteps (Bernstein and Yang, 2019), on an odd f = A and any
// g = B. It ends sooner once g is zero. Each step keeps the gcd of f and g:
//
//   if g is odd and delta > 0    f, g, delta = g, (g - f) / 2, 1 - delta
//   else if g is odd             g, delta = (g + f) / 2, 1 + delta
//   else                         g, delta = g / 2, 1 + delta
//
// So sixty steps depend only on the low sixty bits. They turn f and g into (u f + v g) / 2^60 and (q f + r g) / 2^60,
// where |u| + |v| and |q| + |r| are at most 2^60. delta starts at 1/2, so it is held as the integer
// `lead` = -delta - 1/2, which is negative exactly where delta is positive.
//
// R and S get the new f and g. With COFACTORS, T and U get D and E after the same steps, modulo an odd C. `inverse` is
// then -16 / C modulo 2^64. Once g is zero, U and the returned `lead` mean nothing. All results have places of one
// type.
//
// The engine's file supplies apply(x, y, c, end, rows, terms). For each row it sums x row[0] + y row[1], and c row[2]
// if there are three terms, over 2^60. The sums replace x and y, which have `end` words. It does that for AT_A_PASS
// batches, one or two, and returns a mask of y != 0.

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

// Sets the matrix of sixty steps, as the product of two for thirty, and returns the next `lead`.
INLINE word OWN(sixty)(wide f, wide g, word lead, integer (*rows)[3]) {
    integer x[4], y[4];
    lead = OWN(thirty)(NARROW(f), NARROW(g), lead, x);
    lead = OWN(thirty)(NARROW((AS_WIDE(x[0]) * f + AS_WIDE(x[1]) * g) >> 30),
                       NARROW((AS_WIDE(x[2]) * f + AS_WIDE(x[3]) * g) >> 30), lead, y);
    UNROLL for (int i = 0; i < 2; i++)
        UNROLL for (int k = 0; k < 2; k++) rows[i][k] = y[2 * i] * x[k] + y[2 * i + 1] * x[2 + k];
    return lead;
}

#define GET(x, w) JOIN(get_, R_PLACE)(x, w)
#define PUT(x, w, value) JOIN(put_, R_PLACE)(x, w, value)
#define BITS(x, w) AS_WIDE(integer_from_words(GET(x, w), GET(x, (w) + 1)))
#define ABOVE(x, words) ((words) > 3 ? BITS(x, 2) : AS_WIDE(SIGN_EXTEND(GET(x, 2))))

// Replaces the low 64 bits of two numbers by those after a batch, which depend on the next 64 `above` them.
INLINE void OWN(foresee)(wide *low, const wide *above, const integer (*rows)[3], int terms) {
    wide after[2];
    UNROLL for (int row = 0; row < 2; row++) {
        wide sum = 0, upper = 0;
        UNROLL for (int k = 0; k < terms; k++) {
            const wide factor = AS_WIDE(rows[row][k]), product = low[k] * factor;
            sum += product;
            upper += (sum < product ? (wide)1 : 0) + mul_hi(low[k], factor) + above[k] * factor -
                (low[k] & AS_WIDE(rows[row][k] >> 63));
        }
        after[row] = sum >> 60 | upper << 4;
    }
    low[0] = after[0], low[1] = after[1];
}

#if COFACTORS
PRIMITIVE integer NAME(TEAM_PARAMETER R_PLACE r, S_PLACE s, T_PLACE t, U_PLACE u, A_PLACE a, B_PLACE b, C_PLACE c,
                       D_PLACE d, E_PLACE e, integer first_lead, integer inverse) {
    EACH_WORD(w, T_WORDS) PUT(t, w, JOIN(get_, D_PLACE)(d, w)), PUT(u, w, JOIN(get_, E_PLACE)(e, w));
#else
PRIMITIVE integer NAME(TEAM_PARAMETER R_PLACE r, S_PLACE s, A_PLACE a, B_PLACE b, C_PLACE c, integer first_lead) {
#endif
    EACH_WORD(w, R_WORDS) PUT(r, w, A(w)), PUT(s, w, B(w));
    SYNC;
    word lead = NARROW(AS_WIDE(first_lead));
    int end = R_WORDS;
    ROLLED for (int pass = 0; pass < CEIL_DIV(BATCHES, AT_A_PASS); pass++) {
        integer rows[AT_A_PASS][2][3];
        wide low[3] = {BITS(r, 0), BITS(s, 0)};
        const wide above[2] = {ABOVE(r, end), ABOVE(s, end)};
        UNROLL for (int k = 0; k < AT_A_PASS; k++) {
            if (k) OWN(foresee)(low, above, rows[0], 2);
            lead = OWN(sixty)(low[0], low[1], lead, rows[k]);
        }
#if COFACTORS
        // As in Montgomery's reduction, a multiple of C cancels the low 60 bits of each sum. Taken from the top of an
        // int64, its factor is at most 2^59 in size.
        const word fourth = T_WORDS > 3 ? C(3) : SIGN(C(2));
        const wide higher[3] = {ABOVE(t, T_WORDS), ABOVE(u, T_WORDS), AS_WIDE(integer_from_words(C(2), fourth))};
        low[0] = BITS(t, 0), low[1] = BITS(u, 0), low[2] = AS_WIDE(integer_from_words(C(0), C(1)));
        UNROLL for (int k = 0; k < AT_A_PASS; k++) {
            if (k) OWN(foresee)(low, higher, rows[0], 3);
            UNROLL for (int i = 0; i < 2; i++) {
                const wide sum = low[0] * AS_WIDE(rows[k][i][0]) + low[1] * AS_WIDE(rows[k][i][1]);
                rows[k][i][2] = AS_INTEGER(sum * AS_WIDE(inverse)) >> 4;
            }
        }
        OWN(apply)(TEAM_ARGUMENT t, u, c, T_WORDS, rows, 3);
#endif
        if (!ANY_LANE(OWN(apply)(TEAM_ARGUMENT r, s, c, end, rows, 2))) break;
        // Neither number ever exceeds the larger of the two, so words that are all sign can be left behind.
        ROLLED for (; !UNROLLED && end > 3; end -= 3) {
            const word f_sign = SIGN(GET(r, end - 4)), g_sign = SIGN(GET(s, end - 4));
            word significant = ZERO;
            UNROLL for (int k = 1; k <= 3; k++) significant |= (GET(r, end - k) ^ f_sign) | (GET(s, end - k) ^ g_sign);
            if (ANY_LANE(MASK(significant != ZERO))) break;
        }
    }
    if (!UNROLLED) {
        const word f_sign = SIGN(GET(r, end - 1)), g_sign = SIGN(GET(s, end - 1));
        SYNC;
        EACH_WORD(w, R_WORDS) if (w >= end) PUT(r, w, f_sign), PUT(s, w, g_sign);
    }
    SYNC;
    return SIGN_EXTEND(lead);
}
