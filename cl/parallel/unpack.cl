// The mantissa and the exponent of serial/unpack.cl, by a team.
#include "floats/packing.cl"

PRIMITIVE integer NAME(team_t team, R_PLACE r, A_PLACE a) {
    const integer exponent = EXPONENT_OF(A);
    const word whole = WHOLE_PART(A);
    if (IN_PLACE) team_sync(team);  // all ranks have read the header
    else FOR_EACH_WORD(w, FRACTION_WORDS(A)) SET_R(w, A(w));
    if (IS_RANK_0) SET_R(A_WORDS - 2, whole), SET_R(A_WORDS - 1, SIGN(whole));
    team_sync(team);
    return exponent;
}
