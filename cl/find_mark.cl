// Sets `found` if any of the `size` status bytes from `offset` on is at least `mark`. Each work-item reads RUN of them.

kernel void find_mark(uint items, global const uchar *bytes, ulong offset, uint size, uint mark, global uint *found) {
    const uint first = get_global_id(0) * RUN;
    if (get_global_id(0) >= items) return;
    uint any = 0;
    for (uint n = first; n < min(first + RUN, size); n++) any |= bytes[offset + n] >= mark;
    if (any) atomic_or(found, 1);
}
