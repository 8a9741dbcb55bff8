// serial/add.cl for a GPU and whole transposed arrays of one format: r = a + b, or a - b if SUBTRACT.
// Wide numbers are too few to give every work-item one. So a work-group takes `side` neighbours, which it reads
// along the rows of the array, and each work-item adds RUN words of one of them in each round.
#include "basics.cl"
#include "layouts.cl"

// Each run posts the carry that it gives, 0 or 1, or that it passes on what it gets. So the carry into a run
// comes from the nearest one below that does not pass, or else from the round before.
#define PASSES_ON 2
INLINE uint carry_into(local const uchar *posted, int at, int side, uint carry) {
    do at -= side; while (at >= 0 && posted[at] == PASSES_ON);
    return at < 0 ? carry : posted[at];
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void add_tiles(ulong items, global const uint *a, global const uint *b, global uint *r, uint words, uint pitch,
               uint side) {
    local uchar posted[GROUP];
    const uint me = get_local_id(0), n = get_group_id(0) * side + me % side, mine = n < pitch ? words : 0;
    uint carry = SUBTRACT;  // a difference is a + ~b + 1
    for (uint base = 0; base < words; base += GROUP / side * RUN) {
        const uint first = base + me / side * RUN;
        uint x[RUN], y[RUN], gives = 0, all = ~0u;
        UNROLL for (int k = 0; k < RUN; k++) {
            const size_t at = AT(transposed, first + k, n, words, pitch);
            x[k] = first + k < mine ? a[at] : 0;
            y[k] = first + k < mine ? b[at] ^ -SUBTRACT : 0;
        }
        UNROLL for (int k = 0; k < RUN; k++) gives = ((ulong)x[k] + y[k] + gives) >> 32, all &= x[k] ^ y[k];
        posted[me] = all == ~0u ? PASSES_ON : gives;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint gets = carry_into(posted, me, side, carry);
        carry = carry_into(posted, GROUP + me % side, side, carry);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int k = 0; k < RUN; k++) {
            const ulong total = (ulong)x[k] + y[k] + gets;
            const uint sum = total;
            gets = total >> 32;
            if (first + k < mine) r[AT(transposed, first + k, n, words, pitch)] = sum;
            if (first + k + 1 == mine) {  // it overflows if two operands of one sign give the other
                const uint given = max(MARKS(a, words, pitch)[n], MARKS(b, words, pitch)[n]);
                MARKS(r, words, pitch)[n] = max(given, (((x[k] ^ sum) & (y[k] ^ sum)) >> 31) * OVERFLOW);
            }
        }
    }
}
