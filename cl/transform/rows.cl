// The first step of a product by number-theoretic transforms (NTTs). The words of a number are the coefficients of a
// polynomial in x, and a row is the product of two such polynomials modulo a prime and x^L - z. A row has
// 2^levels blocks, which make up L residues. pieces.cl gets the whole product from enough rows.
//
// The transform splits x^2m - w^2 into x^m - w and x^m + w, level by level, down to single blocks, and
// multiplies those as polynomials. The moduli form a tree in which node k has w = root[k], and the children
// 2 k and 2 k + 1. So root[2 k]^2 = root[k], and root[2 k + 1]^2 = -root[k]. Row r starts at node r.
//
// Two levels are taken at a time, by a work-item that has one block from each quarter of a node.

#if TEAM > 1
// A work-group holds its rows in local memory, swizzled to avoid bank conflicts.
typedef local block *tile;
#define DECLARE_TILES(blocks) DECLARE_LOCAL(tile_words, blocks * BLOCK) const tile tiles = (tile)tile_words;
#define SWIZZLED(i) ((i) ^ ((i) >> 3 & 3) ^ ((i) >> 2 & 4))
#define WAIT_FOR_ALL barrier(CLK_LOCAL_MEM_FENCE)
#else
typedef global block *tile;
#define DECLARE_TILES(blocks) const tile tiles = 0;
#define SWIZZLED(i) (i)
#define WAIT_FOR_ALL
#endif

#define QUARTERS(k) UNROLL for (int k = 0; k < 4; k++)

// The roots of a node and of its two children.
typedef struct { known own, left, right; } node_roots;
INLINE void read_roots(node_roots *w, global const known *roots, uint node) {
    const uint4 children = ((global const uint4 *)roots)[node];
    w->own = roots[node], w->left = children.lo, w->right = children.hi;
}

// Each level adds at most 2 p to a residue.
INLINE void split(block *low, block *high, known w, uint p) {
    const block product = times(*high, w, p);
    *high = *low + 2 * p - product, *low += product;
}

INLINE void forward(block *v, const node_roots *w, uint p) {
    split(v, v + 2, w->own, p), split(v + 1, v + 3, w->own, p);
    split(v, v + 1, w->left, p), split(v + 2, v + 3, w->right, p);
}

// Undoes `split`, but for a factor of 2. Both are below `bound`, a multiple of p.
INLINE void join(block *low, block *high, known inverse, uint bound, uint p) {
    const block difference = *low + bound - *high;
    *low += *high, *high = times(difference, inverse, p);
}

INLINE block below_10p(block x, uint p) { return below(below(x, 20 * p), 10 * p); }

// From residues below 10 p to such residues.
INLINE void backward(block *v, const node_roots *inverse, uint p) {
    join(v, v + 1, inverse->left, 10 * p, p), join(v + 2, v + 3, inverse->right, 10 * p, p);
    join(v, v + 2, inverse->own, 20 * p, p), join(v + 1, v + 3, inverse->own, 2 * p, p);
    v[0] = below_10p(v[0], p);
}

// x y / 2^32 modulo the polynomial of degree BLOCK that ends in -w, or in +w if `negated`. A sum has BLOCK
// terms below 2 p 2^32, so it gives at most (2 BLOCK + 1) p. The result is below 10 p.
INLINE block block_product(block x, block y, known w, bool negated, prime m) {
    const block wrapped = times(y, w, m.p);
    uint factors[BLOCK], window[2 * BLOCK];
    JOIN(vstore, BLOCK)(x, 0, factors);
    JOIN(vstore, BLOCK)(negated ? 2 * m.p - wrapped : wrapped, 0, window);
    JOIN(vstore, BLOCK)(below_2p(y, m), 1, window);
    block_sum sum = EMPTY_SUM;
    UNROLL for (int k = 0; k < BLOCK; k++) add_products(&sum, JOIN(vload, BLOCK)(0, window + BLOCK - k), factors[k]);
    return BLOCK > 4 ? below_10p(over_word(&sum, m), m.p) : over_word(&sum, m);
}

// Block t of each quarter of a number modulo x^L - z, over 2^32: the sum of its pieces of L words, times the
// powers of z. These are at most 18 p, so twelve levels later they are at most 42 p.
INLINE void fold(block *v, global const block *number, int blocks, int t, int levels, global const uint *powers,
                 prime m) {
    block_sum sums[4] = {EMPTY_SUM, EMPTY_SUM, EMPTY_SUM, EMPTY_SUM};
    for (int piece = 0; piece << levels < blocks; piece++) {
        block x[4];
        QUARTERS(k) {
            const int i = t + ((4 * piece + k) << (levels - 2));
            x[k] = i < blocks ? number[i] : (block)0;
        }
        QUARTERS(k) add_term(sums + k, piece, x[k], powers[piece], m);
    }
    QUARTERS(k) v[k] = over_word(sums + k, m);
}

// Work-item `rank` of `ranks` does its part of row `index` of the 3 s.rows that there are, in the tiles x
// and y. It leaves 2^(levels - 96) times that row in `out`. Past the last row it only joins the barriers.
PRIMITIVE void multiply_row(global block *out, global const block *a, int a_blocks, global const block *b,
                            int b_blocks, shape s, int index, tile x, tile y, int rank, int ranks) {
    const int levels = s.levels, quarter = 1 << (levels - 2), row = index / 3, operands = a == b ? 1 : 2;
    global const uint *table = TABLE(s, index % 3);
    const prime m = PRIME_OF(table);
    node_roots w;
    block v[4], u[4];
#define FOR_MY_TURNS(t) ROLLED for (int t = row < s.rows ? rank : quarter; t < quarter; t += ranks)
// The node of turn t, and its block k, where a quarter of a node is 2^size blocks.
#define NODE(t, size) ((row << (levels - 2 - (size))) + ((t) >> (size)))
#define BLOCK_AT(t, size, k) SWIZZLED((t) + 3 * ((t) >> (size) << (size)) + ((k) << (size)))

    FOR_MY_TURNS(t) {
        read_roots(&w, FORWARD_ROOTS(s, table), row);
        ROLLED for (int second = 0; second < operands; second++) {
            fold(v, second ? b : a, second ? b_blocks : a_blocks, t, levels, POWERS(s, table, row), m);
            forward(v, &w, m.p);
            QUARTERS(k) (second ? y : x)[SWIZZLED(t + k * quarter)] = v[k];
        }
    }
    WAIT_FOR_ALL;
    for (int size = levels - 4; size != 0; size -= 2) {
        FOR_MY_TURNS(t) {
            read_roots(&w, FORWARD_ROOTS(s, table), NODE(t, size));
            for (int second = 0; second < operands; second++) {
                QUARTERS(k) v[k] = (second ? y : x)[BLOCK_AT(t, size, k)];
                forward(v, &w, m.p);
                QUARTERS(k) (second ? y : x)[BLOCK_AT(t, size, k)] = v[k];
            }
        }
        WAIT_FOR_ALL;
    }
    FOR_MY_TURNS(t) {
        read_roots(&w, FORWARD_ROOTS(s, table), NODE(t, 0));
        QUARTERS(k) v[k] = x[BLOCK_AT(t, 0, k)];
        forward(v, &w, m.p);
        QUARTERS(k) u[k] = operands == 1 ? v[k] : y[BLOCK_AT(t, 0, k)];
        if (operands == 2) forward(u, &w, m.p);
        QUARTERS(k) v[k] = block_product(v[k], u[k], k < 2 ? w.left : w.right, k % 2, m);
        read_roots(&w, INVERSE_ROOTS(s, table), NODE(t, 0));
        backward(v, &w, m.p);
        QUARTERS(k) x[BLOCK_AT(t, 0, k)] = v[k];
    }
    WAIT_FOR_ALL;
    for (int size = 2; size != levels; size += 2) {
        FOR_MY_TURNS(t) {
            read_roots(&w, INVERSE_ROOTS(s, table), NODE(t, size));
            QUARTERS(k) v[k] = x[BLOCK_AT(t, size, k)];
            backward(v, &w, m.p);
            if (size == levels - 2) QUARTERS(k) out[t + k * quarter] = v[k];
            else QUARTERS(k) x[BLOCK_AT(t, size, k)] = v[k];
        }
        WAIT_FOR_ALL;
    }
}
