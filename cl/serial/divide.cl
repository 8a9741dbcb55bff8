#include "long_division.cl"

PRIMITIVE void NAME(R_PLACE r, S_PLACE s, A_PLACE a, B_PLACE b, integer count) { OWN(divide)(r, s, a, b, count); }
