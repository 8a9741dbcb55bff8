// Colours iterated samples: from the four planes of a Counts (see _model/_counts.py) to RGB pixels. It has bigfix's own
// fitted scale and Kalles Fraktaler's colour methods. A pixel's samples are averaged as squares, which is close to
// linear light. The host defines STEPS, the entries of a palette; MOST_WAVES; and DEEP, for 16 bits a channel.

// The shadings, in the order of SHADINGS in _model/_recipe.py.
enum { RELIEF, DISTANCE, NONE, SLOPES, ESTIMATE };
// The colour methods: bigfix's fitted scale, and then the values of Kalles Fraktaler's ColorMethod.
enum { FITTED = -1, STANDARD, SQUARE_ROOT, CUBIC_ROOT, LOGARITHM, STRETCHED, DISTANCE_LINEAR, DISTANCE_AND_STANDARD,
       DISTANCE_LOGARITHM, DISTANCE_SQUARE_ROOT, LOG_LOG, ARCTANGENT, FOURTH_ROOT };

// The values of Kalles Fraktaler's Differences: how the slope of the smooth count is estimated.
enum { TRADITIONAL, FORWARD_3X3, CENTRAL_3X3, DIAGONAL_2X2, LEAST_SQUARES_2X2, LEAST_SQUARES_3X3, LAPLACIAN, ANALYTIC };

// A Cycle repeats as the value of a colour method grows. It is the palette, or one of Kalles Fraktaler's waves of hue,
// saturation or brightness. _picture/_packed_style.py packs this struct and the next.
typedef struct {
    ulong exact_rate;  // the fraction of `rate`, times 2^64
    float rate;        // turns for each unit of the value
    float offset;      // in turns
    float place;       // the turns for one entry of the palette. A wave with 0 has the constant height `offset`.
    int kind;          // of a wave: 0, 1 and 2 for the hue, the saturation and the brightness
} Cycle;

typedef struct {
    long least, span;  // of the counts
    float divisor;     // IterDiv
    float widening;    // Kalles Fraktaler measures slopes in the pixels of a picture that is 640 wide
    float shift, gain; // see Kalles in _model/_kalles.py
    float slope_power, shadow, strength;
    float light[2];    // the cosine and the sine of the light's angle from the top left
    float interior[3];
    int method, shading, flat, blends, inverts, differences, waves, blends_waves;
    Cycle cycles[1 + MOST_WAVES];  // the palette's, and then those of the waves
} Style;

// The samples of a tile. `edges` has the counts of the rows above and below it, and then their fractions.
typedef struct {
    global const long *counts, *edges;
    global const float *fractions;
    int width, top, bottom;  // the rows that exist are top .. bottom - 1
    int height;
    long limit;
} Samples;

// Between knots[i] and knots[i + 1] iterations, the palette turns from turns[i] to turns[i + 1].
float fitted_turns(long count, float fraction, int knot_count, global const long *knots, global const float *turns) {
    int low = 0;
    for (int span = knot_count - 1; span > 1; span -= span / 2)
        low += knots[low + span / 2] <= count ? span / 2 : 0;
    float rate = (turns[low + 1] - turns[low]) / (knots[low + 1] - knots[low]);
    return turns[low] + rate * (count - knots[low] + fraction);
}

// Returns how much higher the smooth count is at a neighbour. For one outside the image, the slope on the other side
// is extrapolated.
float rise(Samples s, int x, int y, int right, int down) {
    int sign = 1;
    for (int k = 0; k < 2; k++, sign = -sign) {
        const int column = x + sign * right, row = y + sign * down, own = y * s.width + x;
        if (column < 0 || column >= s.width || row < s.top || row >= s.bottom) continue;
        const bool at_edge = row < 0 || row >= s.height;
        const int i = (at_edge ? row > 0 : row) * s.width + column;
        const long count = at_edge ? s.edges[i] : s.counts[i];
        const float fraction = at_edge ? ((global const float *)(s.edges + 2 * s.width))[i] : s.fractions[i];
        return sign * ((count < 0 ? s.limit + 1 : count) - s.counts[own] + fraction - s.fractions[own]);
    }
    return 0;
}

// Returns about 2 sqrt(2) times the gradient of the smooth count, from the samples around one.
float slope_at(Samples s, int x, int y, int differences) {
    float d[3][3];
    for (int k = 0; k < 9; k++) d[k / 3][k % 3] = rise(s, x, y, k % 3 - 1, k / 3 - 1);
    const float4 sides = {d[1][0], d[0][1], d[1][2], d[2][1]}, corners = {d[0][0], d[2][0], d[2][2], d[0][2]};
    const float2 diagonals = {d[0][0], d[1][0] - d[0][1]};
    float square;
    switch (differences) {
        case TRADITIONAL:
            return M_SQRT2_F * (fabs(sides.x) + fabs(sides.y)) + fabs(corners.x) + fabs(corners.y);
        case FORWARD_3X3: square = (dot(sides, sides) + dot(corners, corners) / 2) / 4; break;
        case CENTRAL_3X3: {
            const float2 straight = (sides.hi - sides.lo) / 2, slanted = (corners.hi - corners.lo) / 2;
            square = (dot(straight, straight) + dot(slanted, slanted) / 2) / 2;
            break;
        }
        case LEAST_SQUARES_3X3: {
            const float2 slanted = corners.hi - corners.lo;
            const float2 sums = sides.hi - sides.lo + (float2)(slanted.x + slanted.y, slanted.x - slanted.y);
            square = dot(sums, sums) / 36;
            break;
        }
        // Outside the set, the Laplacian of the smooth count is ln 2 times its squared gradient.
        case LAPLACIAN: square = fabs(dot(4 * sides + corners, (float4)1)) / 6 * M_LOG2E_F; break;
        default: square = dot(diagonals, diagonals) / 2;  // least squares give the same for four samples
    }
    return sqrt(8 * square);
}

// The value of a method is `whole + part`, since a float cannot hold a long count.
typedef struct { long whole; float part; } Value;

Value kalles_value(long count, float fraction, float slope, global const Style *style) {
    fraction = style->flat ? floor(fraction + style->shift) : fraction + style->shift;
    const float smooth = fmax(count + fraction, 0);
    float value;
    switch (style->method) {
        case SQUARE_ROOT: value = sqrt(smooth); break;
        case CUBIC_ROOT: value = cbrt(smooth); break;
        case FOURTH_ROOT: value = sqrt(sqrt(smooth)); break;
        case LOGARITHM: value = log(fmax(smooth, 1)); break;
        case LOG_LOG: value = log1p(log1p(smooth)); break;
        case ARCTANGENT: value = atan(smooth); break;
        case STRETCHED: value = STEPS * (count - style->least + fraction - style->shift) / max(style->span, 1L); break;
        case DISTANCE_LINEAR: value = fmin(slope, STEPS); break;
        case DISTANCE_LOGARITHM: value = log1p(slope); break;
        default: value = fmin(sqrt(slope), STEPS);
    }
    if (style->method == STANDARD || (style->method == DISTANCE_AND_STANDARD && value > style->divisor))
        return (Value){count, fraction};
    return (Value){0, value};
}

// Only the fraction of the turns matters, and that wraps with the integer.
float turns_of(Value value, global const Cycle *cycle) {
    return (value.whole * cycle->exact_rate >> 40) * 0x1p-24f + value.part * cycle->rate + cycle->offset;
}

// Returns the colour of the waves. Without blending they are quantised: `back` is the part of a palette entry to drop.
float4 from_waves(Value value, float back, global const Style *style) {
    float sums[3] = {0}, counts[3] = {0};
    for (global const Cycle *wave = style->cycles + 1; wave <= style->cycles + style->waves; wave++) {
        const float turns = turns_of(value, wave) - back * wave->place;
        sums[wave->kind] += wave->place > 0 ? 0.5f + 0.5f * sinpi(2 * turns) : wave->offset;
        counts[wave->kind]++;
    }
    const float hue = 6 * sums[0] / fmax(counts[0], 1), saturation = sums[1] / fmax(counts[1], 1);
    const float4 sixths = fmod(hue + (float4)(5, 3, 1, 0), 6.0f);
    const float4 lack = clamp(fmin(sixths, 4 - sixths), 0.0f, 1.0f);
    return sums[2] / fmax(counts[2], 1) * (1 - saturation * lack);
}

float4 from_palette(global const float4 *palette, float turns, Value value, global const Style *style) {
    const float place = (turns - floor(turns)) * STEPS, within = place - floor(place);
    const int step = (uint)(int)place % STEPS;
    const float share = style->blends ? style->inverts ? 1 - within : within : 0;
    const float4 tint = mix(palette[step], palette[(step + 1) % STEPS], share);
    if (!style->waves) return tint;
    return mix(from_waves(value, style->blends ? 0 : within, style), tint, 0.5f * style->blends_waves);
}

// A work-item colours one pixel. If `edges` is null, as for the exponential map of a film, slopes come from the
// distance estimate and not from neighbours. `nears` has the distance at which the shadow is half deep, at the top and
// the bottom.
kernel void colour(int pixels, int width, int supersample, global const long *counts,
                   global const long *edges, int above, int below, long limit,
                   int knot_count, global const long *knots, global const float *turns,
                   global const float4 *palette, global const Style *style, float2 nears, global uchar *rgb) {
    int pixel = get_global_id(0), samples = pixels * supersample * supersample;
    if (pixel >= pixels) return;
    global const float2 *distances = (global const float2 *)(counts + samples);
    global const float *fractions = (global const float *)(distances + samples);
    float near = mix(nears.x, nears.y, (float)(pixel / width * width) / pixels);  // from top to bottom
    const float4 interior = (float4)(style->interior[0], style->interior[1], style->interior[2], 0);
    const int height = pixels / width * supersample;
    const Samples tile = {counts, edges, fractions, width * supersample, -above, height + below, height, limit};
    float4 sum = 0;
    for (int row = 0; row < supersample; row++) {
        for (int column = 0; column < supersample; column++) {
            const int x = pixel % width * supersample + column, y = pixel / width * supersample + row;
            const int i = y * tile.width + x;
            if (counts[i] < 0) {
                sum += interior * interior;
                continue;
            }
            float2 away = distances[i];
            float reach = sqrt(away.x * away.x + away.y * away.y) + 0x1p-60f, distance = reach / supersample;
            // The count falls by one as the distance doubles.
            const bool analytic = style->differences == ANALYTIC;
            float2 fall = away / reach * (analytic ? style->gain : M_LOG2E_F) / reach;
            float slope = (analytic ? style->gain : 2 * M_SQRT2_F * M_LOG2E_F) / reach;
            if (!analytic && edges) {
                fall = (float2)(rise(tile, x, y, -1, 0), rise(tile, x, y, 0, -1));
                slope = slope_at(tile, x, y, style->differences);
            }
            slope *= style->widening * supersample, fall *= style->widening * supersample;
            Value value = {0, 0};
            if (style->method != FITTED) value = kalles_value(counts[i], fractions[i], slope, style);
            float at = style->method == FITTED ? fitted_turns(counts[i], fractions[i], knot_count, knots, turns) : 0;
            float4 tint = from_palette(palette, at + turns_of(value, style->cycles), value, style);

            // The picture is lit as a surface that rises towards the set. Its gradient is turned so that the light
            // comes from the top left.
            away = away * style->light[0] + (float2)(-away.y, away.x) * style->light[1];
            fall = fall * style->light[0] + (float2)(-fall.y, fall.x) * style->light[1];
            if (style->shading == ESTIMATE) {
                tint = mix(interior, (float4)1, sqrt(tanh(fmin(distance, 10))));
            } else if (style->shading == SLOPES) {
                float lit = atan(style->slope_power * -M_SQRT1_2_F * (fall.x + fall.y));
                tint = mix(tint, (float4)(lit > 0), fmin(fabs(lit) * M_1_PI_F * style->strength, 1));
            } else {
                // The relief fades out where it is finer than a pixel.
                float lit = style->strength * -M_SQRT1_2_F * (away.x + away.y) / reach * distance / (distance + 0.25f);
                lit = clamp(lit, -1.0f, 1.0f);
                tint = lit > 0 ? tint + (1 - tint) * 0.6f * lit : tint * (1 + lit);
                // Darker towards the set. `near`, in pixels, is where this view's shadow is half deep.
                tint *= 1 - style->shadow * (1 - sqrt(distance / (distance + near)));
            }
            sum += tint * tint;
        }
    }
#if DEEP
    vstore3(convert_ushort3_sat(sqrt(sum.xyz) * (65535.0f / supersample) + 0.5f), pixel, (global ushort *)rgb);
#else
    vstore3(convert_uchar3_sat(sqrt(sum.xyz) * (255.0f / supersample) + 0.5f), pixel, rgb);
#endif
}
