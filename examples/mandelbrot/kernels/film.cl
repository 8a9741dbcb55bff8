// Resamples the frames of a zoom film from an exponential map: columns go around the centre, and each strip of `rows`
// rows goes one octave further in. `map` is a ring buffer of `slots` strips, as a mipmap of LEVELS levels that lie one
// after another. Colours are averaged as squares, which is close to linear light. _picture/_frames.py launches the
// kernels, and defines LEVELS and FINER, the mipmap's bias in levels.

#define SHARPEN 0.6f
#define OVERSHOOT 24

float4 light(uchar4 colour) { return convert_float4(colour) * convert_float4(colour); }

// Returns the index of a level's first pixel, a geometric sum. Both sides of a strip are multiples of 2^(LEVELS - 1).
long level_start(int level, int columns, int rows, int slots) {
    long first = (long)columns * rows * slots;
    return (first - (first >> 2 * level)) / 3 * 4;
}

// Fills one level of one slot from the level before.
kernel void halve(int pixels, int level, int slot, int columns, int rows, int slots, global uchar4 *map) {
    int i = get_global_id(0), width = columns >> level;
    if (i >= pixels) return;
    global const uchar4 *four = map + level_start(level - 1, columns, rows, slots) + 4L * pixels * slot +
                                i / width * 4 * width + i % width * 2;
    float4 sum = light(four[0]) + light(four[1]) + light(four[2 * width]) + light(four[2 * width + 1]);
    map[level_start(level, columns, rows, slots) + (long)pixels * slot + i] =
        convert_uchar4_sat(sqrt(sum / 4) + 0.5f);
}

// Samples a level bilinearly, at the angle `turn` (0 to 1) and `depth` octaves into the ring buffer. Both wrap around.
float4 sampled(global const uchar4 *map, int level, float turn, float depth, int columns, int rows, int slots) {
    map += level_start(level, columns, rows, slots);
    int width = columns >> level, height = (rows >> level) * slots;
    float x = turn * width - 0.5f, y = depth * (rows >> level) - 0.5f;
    int left = ((int)floor(x) + width) % width, right = (left + 1) % width;
    int top = ((int)floor(y) + height) % height;
    global const uchar4 *upper = map + (long)top * width, *lower = map + (long)((top + 1) % height) * width;
    x -= floor(x), y -= floor(y);
    return mix(mix(light(upper[left]), light(upper[right]), x), mix(light(lower[left]), light(lower[right]), x), y);
}

// Makes one frame, turned clockwise by `spin` turns. `depth` is the map's depth at one pixel from the centre. A pixel
// that is r from the centre covers columns / (2 pi r) samples each way. It is filtered trilinearly, FINER levels below
// that size, since interpolating blurs too.
kernel void frame(int pixels, int width, int height, float depth, float spin, int columns, int rows, int slots,
                  global const uchar4 *map, global uchar4 *soft) {
    int i = get_global_id(0);
    if (i >= pixels) return;
    float right = i % width - 0.5f * (width - 1), down = i / width - 0.5f * (height - 1);
    float out = 0.5f * log2(right * right + down * down), turn = 0.5f * M_1_PI_F * atan2(down, right) - spin;
    float size = clamp(log2(0.5f * M_1_PI_F * columns) - out - FINER, 0.0f, LEVELS - 1.001f);
    int level = (int)size;
    turn -= floor(turn);
    float4 colour = mix(sampled(map, level, turn, depth - out, columns, rows, slots),
                        sampled(map, level + 1, turn, depth - out, columns, rows, slots), size - level);
    soft[i] = convert_uchar4_sat(sqrt(colour) + 0.5f);
}

// Applies an unsharp mask. A pixel stays within OVERSHOOT of its neighbours' range, so that edges get no halo.
kernel void sharpen(int pixels, int width, global const uchar4 *soft, global uchar *rgb) {
    int i = get_global_id(0), x = i % width;
    if (i >= pixels) return;
    const int around[] = {i - (x > 0), i + (x < width - 1), i < width ? i : i - width, i + width < pixels ? i + width : i};
    const float4 own = convert_float4(soft[i]);
    float4 sum = 0, low = own, high = own;
    for (int k = 0; k < 4; k++) {
        const float4 other = convert_float4(soft[around[k]]);
        sum += other, low = fmin(low, other), high = fmax(high, other);
    }
    const float4 sharp = clamp(own + SHARPEN * (own - sum / 4), low - OVERSHOOT, high + OVERSHOOT);
    vstore3(convert_uchar3_sat(sharp.xyz + 0.5f), i, rgb);
}
