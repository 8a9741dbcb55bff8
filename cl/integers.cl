// Arithmetic on int64 values. Each function leaves a mask in `overflow`. The sums and products are
// taken unsigned, because signed overflow is undefined.

INLINE integer integer_from_words(word low, word high) { return AS_INTEGER(WIDEN(high) << 32 | WIDEN(low)); }

INLINE integer integer_add(integer a, integer b, word *overflow) {
    const integer sum = AS_INTEGER(AS_WIDE(a) + AS_WIDE(b));
    *overflow = INTEGER_MASK(((a ^ sum) & (b ^ sum)) < 0);
    return sum;
}

INLINE integer integer_subtract(integer a, integer b, word *overflow) {
    const integer difference = AS_INTEGER(AS_WIDE(a) - AS_WIDE(b));
    *overflow = INTEGER_MASK(((a ^ b) & (a ^ difference)) < 0);
    return difference;
}

INLINE integer integer_multiply(integer a, integer b, word *overflow) {
    const integer low = AS_INTEGER(AS_WIDE(a) * AS_WIDE(b));
    *overflow = INTEGER_MASK(mul_hi(a, b) != low >> 63);
    return low;
}

// OpenCL takes shift counts modulo 64, so large ones are clamped first.
INLINE integer integer_shift_right(integer a, integer count) { return a >> min(count, (integer)63); }

INLINE integer integer_shift_left(integer a, integer count, word *overflow) {
    const integer clamped = min(count, (integer)63), shifted = AS_INTEGER(AS_WIDE(a) << AS_WIDE(clamped));
    *overflow = INTEGER_MASK(shifted >> clamped != a) | (INTEGER_MASK(count > 63) & INTEGER_MASK(a != 0));
    return shifted;
}
