// The quotient R and the remainder S of long_division.cl, by one work-item.
#include "long_division.cl"

PRIMITIVE void NAME(R_PLACE r, S_PLACE s, A_PLACE a, B_PLACE b, integer count) { OWN(divide)(r, s, a, b, count); }
