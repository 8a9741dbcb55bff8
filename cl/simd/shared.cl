// All products of a kernel share these two instances of sum_columns.

CALLED FULL_WIDTH void multiply_limbs(global limb *product, global const limb *x, int x_limbs, global const limb *y,
                                      int y_limbs, int first, int end, int half_bit) {
    sum_columns(product, x, x_limbs, y, y_limbs, first, end, half_bit, false);
}

CALLED FULL_WIDTH void square_limbs(global limb *product, global const limb *y, int limbs, int first, int end,
                                    int half_bit) {
    sum_columns(product, y, limbs, y, limbs, first, end, half_bit, true);
}
