// Moves a Pixel of pixels.cl to a nearer point of the orbit. Only a MIXED build does.
//
// A pixel may pass a parabolic point in another petal than the orbit, or earlier or later. No long BLA step is valid
// then, and yet it never rebases. But it can follow the orbit from any point, so it looks for a much nearer one.

#if MIXED
#define PATIENCE 512    // plain steps between two searches, or short BLA steps that cost as much
#define WINDOW 256      // points of the orbit that one search reads
#define SHORT_BLA 1024  // iterations

// Changing the point costs a rounding error of the value's size, so the offset must not be far below that.
INLINE bool may_search(Pixel *p, approx offset_norm, approx value_norm) {
    return p->waited > PATIENCE && offset_norm > value_norm * power_of_two(DOUBLES ? -20 : -14);
}

INLINE void count_plain_steps(Pixel *p, int steps) { p->waited = min(p->waited + steps, 2 * PATIENCE); }

// Counts a valid BLA step, or declines it. The offset may be large enough for a search only where the orbit is near
// zero, which BLA steps skip. So once a search is due, short ones are declined for a while.
INLINE bool takes_bla(Pixel *p, uint length) {
    if (length < SHORT_BLA && p->waited > PATIENCE && p->z.e > SMALL) {
        if (p->waited < 2 * PATIENCE) return false;
        p->waited = 0;
    }
    count_plain_steps(p, length < SHORT_BLA ? FLOATEXP_STEP_COST : length < 4 * SHORT_BLA ? 0 : -p->waited);
    return true;
}

// A hash of the iteration puts the window at any scale of distance, and some dozens of searches close in on the best
// point.
INLINE void search(Pixel *p, Floatexp *reference, Floatexp own, Orbit orbit) {
    const Complex value = plain(own);
    if (p->z.e <= SMALL || !may_search(p, norm(plain(p->z)), norm(value))) return;
    const uint hash = (uint)p->n * 0x9E3779B1, end = min(orbit.head, orbit.last);
    const int away = (int)(hash * 0x85EBCA6B) >> (clz(end) + (hash >> 16) % max(27 - (int)clz(end), 1));
    const int first = clamp((int)min((uint)p->at.m, end) + away - WINDOW / 2, 1, max((int)end - WINDOW, 1));
    approx least = norm(plain(p->z)) / 4;
    for (int m = first; m < min(first + WINDOW, (int)end); m++) {
        const Point point = orbit.points[m];
        const Complex z = add(value, (Complex){-point.m.x, -point.m.y});
        if (point.e || norm(z) >= least) continue;
        least = norm(z), p->z = normalised(z, 0), *reference = normalised(point.m, 0), seek(&p->at, m, orbit);
    }
    p->waited = 0;
}
#else
INLINE bool may_search(Pixel *p, approx offset_norm, approx value_norm) { return false; }
INLINE void count_plain_steps(Pixel *p, int steps) {}
INLINE bool takes_bla(Pixel *p, uint length) { return true; }
INLINE void search(Pixel *p, Floatexp *reference, Floatexp own, Orbit orbit) {}
#endif
