// The modular power of power/montgomery.cl, by one work-item.
#include "power/montgomery.cl"

PRIMITIVE void NAME(R_PLACE r, A_PLACE a, B_PLACE b, C_PLACE c, global word *window_table) {
    OWN(power)(r, a, b, c, window_table);
}
