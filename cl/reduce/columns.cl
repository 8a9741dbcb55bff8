// One pass of a sum. A work-item adds up one column of one run. `items` is outer * parts * inner.
#include "reduce/terms.cl"

kernel void NAME(SOURCE from, uint words, uint span, uint pitch, uint length, uint inner,
                 uint items, uint parts, global long *restrict to) {
    const size_t id = get_global_id(0);
    const uint w = id / items;
    if (w > words) return;
    run mine;
    find_run(&mine, id - (size_t)w * items, length, inner, parts);

    long sum = 0;
    if (w == words) {
        _Pragma("unroll 8")
        for (uint k = 0; k < mine.count; k++) sum = max(sum, (long)MARK(mine.first + k * mine.step));
    } else if (IN_RUNS && mine.step == 1) {  // the same, in a form that a CPU's compiler vectorises
        for (size_t k = 0; k < mine.count; k++) sum += TERM(w, mine.first + k);
    } else {
        _Pragma("unroll 8")
        for (uint k = 0; k < mine.count; k++) sum += TERM(w, mine.first + k * mine.step);
    }
    to[id] = sum;
}
