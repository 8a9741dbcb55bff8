// Frames from an exponential map: columns go around the centre, and each strip of `rows` rows goes one octave
// further in. The map holds `slots` strips in a ring, at LEVELS sizes that lie one after another, each half as
// wide and high as the one before. Colours are averaged as squares, which is close to linear light.

float4 light(uchar4 colour) { return convert_float4(colour) * convert_float4(colour); }

// The pixels before a level: a geometric sum. Both sides of a strip are multiples of 2^(LEVELS - 1).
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

// Bilinear, at `turn` (0 to 1) and `depth` octaves into the ring. Both wrap around.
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

// `depth` is where the ring is one pixel from the centre. A pixel that is r from the centre covers
// columns / (2 pi r) samples each way, and takes them from the two levels that are nearest in size.
kernel void frame(int pixels, int width, int height, float depth, int columns, int rows, int slots,
                  global const uchar4 *map, global uchar *rgb) {
    int i = get_global_id(0);
    if (i >= pixels) return;
    float right = i % width - 0.5f * (width - 1), down = i / width - 0.5f * (height - 1);
    float out = 0.5f * log2(right * right + down * down), turn = 0.5f + 0.5f * M_1_PI_F * atan2(-down, -right);
    float size = clamp(log2(0.5f * M_1_PI_F * columns) - out, 0.0f, LEVELS - 1.001f);
    int level = (int)size;
    float4 colour = mix(sampled(map, level, turn, depth - out, columns, rows, slots),
                        sampled(map, level + 1, turn, depth - out, columns, rows, slots), size - level);
    vstore3(convert_uchar3_sat(sqrt(colour.xyz) + 0.5f), i, rgb);
}
