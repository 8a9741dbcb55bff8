// From the planes of a Counts to RGB bytes. Samples are averaged as squares, which is close to linear light.

// Between knots[i] and knots[i + 1] iterations, the palette turns from turns[i] to turns[i + 1].
// Gives the turns at a smooth count, and how many there are to an iteration.
float2 turns_at(long count, float fraction, int knot_count, global const long *knots, global const float *turns) {
    int low = 0;
    for (int span = knot_count - 1; span > 1; span -= span / 2)
        low += knots[low + span / 2] <= count ? span / 2 : 0;
    float rate = (turns[low + 1] - turns[low]) / (knots[low + 1] - knots[low]);
    return (float2)(turns[low] + rate * (count - knots[low] + fraction), rate);
}

kernel void colour(int pixels, int width, int supersample, global const long *counts,
                   int knot_count, global const long *knots, global const float *turns,
                   global const float4 *palette, float2 nears, float shadow, float relief,
                   global uchar *rgb) {
    int pixel = get_global_id(0), samples = pixels * supersample * supersample;
    if (pixel >= pixels) return;
    global const float2 *distances = (global const float2 *)(counts + samples);
    global const float *fractions = (global const float *)(distances + samples);
    float near = mix(nears.x, nears.y, (float)(pixel / width * width) / pixels);  // from top to bottom
    float4 sum = 0;
    for (int row = 0; row < supersample; row++) {
        for (int column = 0; column < supersample; column++) {
            int i = ((pixel / width * supersample + row) * width + pixel % width) * supersample + column;
            if (counts[i] < 0) continue;
            float2 at = turns_at(counts[i], fractions[i], knot_count, knots, turns), away = distances[i];
            float4 tint = palette[(int)((at.x - floor(at.x)) * STEPS) % STEPS];
            float reach = sqrt(away.x * away.x + away.y * away.y) + 0x1p-60f, distance = reach / supersample;

            // Darker towards the set. `near`, in pixels, is where this view's shadow is half deep.
            float open = distance / (distance + near);
            // A hill that rises towards the set, lit from the top left. It is flat where it is too fine to see.
            float lit = relief * -M_SQRT1_2_F * (away.x + away.y) / reach * distance / (distance + 0.25f);
            tint = lit > 0 ? tint + (1 - tint) * 0.6f * lit : tint * (1 + lit);
            tint *= 1 - shadow * (1 - sqrt(open));
            sum += tint * tint;
        }
    }
    vstore3(convert_uchar3_sat(sqrt(sum.xyz) * (255.0f / supersample) + 0.5f), pixel, rgb);
}
