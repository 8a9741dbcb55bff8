// Arithmetic on int64 values. A function that can overflow leaves a mask in `overflow`. Sums and
// products are taken unsigned, because signed overflow is undefined.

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

INLINE word bitwise(int kind, word a, word b) { return kind == 0 ? a & b : kind == 1 ? a | b : a ^ b; }

// OpenCL takes shift counts modulo 64, so large ones are clamped first.
INLINE integer integer_shift_right(integer a, integer count) { return a >> min(count, (integer)63); }

INLINE integer integer_shift_left(integer a, integer count, word *overflow) {
    const integer clamped = min(count, (integer)63), shifted = AS_INTEGER(AS_WIDE(a) << AS_WIDE(clamped));
    *overflow = INTEGER_MASK(shifted >> clamped != a) | (INTEGER_MASK(count > 63) & INTEGER_MASK(a != 0));
    return shifted;
}

// The fewest bits that hold `a` with its sign; 0 for zero.
INLINE integer integer_length(integer a) { return a == 0 ? (integer)0 : 65 - clz(a ^ a >> 63); }

// Dividing by 0, or the most negative value by -1, can trap. The caller marks the first.
INLINE integer safe_divisor(integer b) { return b == 0 || b == -1 ? (integer)1 : b; }

// C's division truncates, and Python's floors. They differ if a remainder has not the sign of `b`.
INLINE integer integer_remainder(integer a, integer b) {
    const integer left = a % safe_divisor(b);
    return left != 0 && (left ^ b) < 0 ? left + b : left;
}

INLINE integer integer_floor_divide(integer a, integer b, word *overflow) {
    const integer quotient = a / safe_divisor(b), left = a % safe_divisor(b);
    const integer negated = integer_subtract((integer)0, a, overflow);
    *overflow &= INTEGER_MASK(b == -1);
    return b == -1 ? negated : left != 0 && (left ^ b) < 0 ? quotient - 1 : quotient;
}
