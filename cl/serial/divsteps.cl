// Sixty divsteps of a gcd on the low words of A and B; ../divsteps.cl has the method.
#include "divsteps.cl"

PRIMITIVE integer NAME(A_PLACE a, B_PLACE b, integer lead, integer *u, integer *v, integer *q, integer *r) {
    return OWN(sixty)(a, b, lead, u, v, q, r);
}
