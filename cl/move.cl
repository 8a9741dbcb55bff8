// Copies numbers between buffers of any two layouts: indexing, assignment, and transposing rows of words
// on their way in and out. A work-item moves up to CHUNK words of one number.
// Template: FROM and TO, the layouts; CHUNK.
//
// Number k of the move has the index `first + k`, or `index[k]` where a list is given. A target wider
// than the source is filled with the sign if `extend`, and else with zeros. A span of 0 says that the
// buffer has no status bytes.

kernel void NAME(uint count, uint extend,
                 global uint *from, uint from_words, uint from_span, uint from_pitch, uint from_first,
                 global const uint *from_index,
                 global uint *to, uint to_words, uint to_span, uint to_pitch, uint to_first,
                 global const uint *to_index) {
    const uint k = get_global_id(0) % count, chunk = get_global_id(0) / count;
    if (chunk * CHUNK >= to_words) return;
    const uint source = from_index ? from_index[k] : from_first + k;
    const uint target = to_index ? to_index[k] : to_first + k;

    for (uint w = chunk * CHUNK; w < min(to_words, (chunk + 1) * CHUNK); w++) {
        const uint x = from[AT(FROM, min(w, from_words - 1), source, from_words, from_pitch)];
        to[AT(TO, w, target, to_words, to_pitch)] = w < from_words ? x : extend ? SIGN(x) : 0;
    }
    if (chunk == 0 && to_span)
        MARKS(to, to_span, to_pitch)[target] = from_span ? MARKS(from, from_span, from_pitch)[source] : 0;
}
