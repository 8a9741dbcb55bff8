// A reduction sees its source as [outer, length, inner], and one pass leaves [outer, parts, inner].
// A work-item takes one run of the middle axis. The host defines IN_RUNS where a run should be of
// neighbours, as a CPU's caches like. Otherwise neighbouring work-items read neighbouring elements.
#include "basics.cl"
#include "layouts.cl"

typedef struct { uint first, step, count; } run;

// The run that gives element `item` of the result. `parts` is at most `length`, so no run is empty.
// It is not returned, because Oclgrind cannot inline a function that returns a struct.
INLINE void find_run(run *found, uint item, uint length, uint inner, uint parts) {
    const uint part = item / inner % parts, start = item / inner / parts * length * inner + item % inner;
    const uint least = length / parts, longer = length % parts, count = least + (part < longer);
#if IN_RUNS
    *found = (run){start + (part * least + min(part, longer)) * inner, inner, count};
#else
    *found = (run){start + part * inner, parts * inner, count};
#endif
}
