// The test of floats/is_tie.cl, by one work-item.
#include "floats/is_tie.cl"

PRIMITIVE word NAME(A_PLACE a, integer precision) { return OWN(is_tie)(a, precision); }
