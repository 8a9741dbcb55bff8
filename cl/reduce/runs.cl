// Divides a reduction among work-items. The source is seen as [outer, length, inner], and one pass leaves
// [outer, parts, inner]. A run is the elements of the middle axis that one work-item reduces. If IN_RUNS, those are
// consecutive, which suits a CPU's caches. Otherwise the runs are interleaved, so that a GPU's reads coalesce.
#include "basics.cl"
#include "layouts.cl"

typedef struct { uint first, step, count; } run;

// Finds the run that gives element `item` of the result. `parts` is at most `length`, so no run is empty.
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
