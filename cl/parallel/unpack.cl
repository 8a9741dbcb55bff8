// The mantissa and the exponent of serial/unpack.cl, by a team.
#include "floats/packing.cl"

PRIMITIVE integer NAME(team_t team, R_PLACE r, A_PLACE a) {
    const integer exponent = EXPONENT_OF(A);
    const word whole = WHOLE_PART(A);
    FOR_EACH_WORD(w, A_WORDS) SET_R(w, w < FRACTION_WORDS(A) ? A(w) : w == FRACTION_WORDS(A) ? whole : SIGN(whole));
    team_sync(team);
    return exponent;
}
