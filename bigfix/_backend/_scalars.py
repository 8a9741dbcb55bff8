"""The operations on int64s and bools, as OpenCL expressions. cl/integers.cl has their functions."""

# {0}, {1}: operands. An expression that can overflow leaves a mask in `overflow`.
SCALAR_EXPRESSIONS = {
    "int_add": "integer_add({0}, {1}, &overflow)",
    "int_subtract": "integer_subtract({0}, {1}, &overflow)",
    "int_multiply": "integer_multiply({0}, {1}, &overflow)",
    "int_shift_left": "integer_shift_left({0}, {1}, &overflow)",
    "int_shift_right": "integer_shift_right({0}, {1})",
    "int_floor_divide": "integer_floor_divide({0}, {1}, &overflow)",
    "int_remainder": "integer_remainder({0}, {1})",
    "int_length": "integer_length({0})",
    "int_next": "AS_INTEGER(AS_WIDE({0}) + 1)",
    "int_less": "INTEGER_MASK({0} < {1})",
    "int_equal": "INTEGER_MASK({0} == {1})",
    "int_and": "{0} & {1}",
    "int_or": "{0} | {1}",
    "int_xor": "{0} ^ {1}",
    "int_not": "~{0}",
    "int_from_bool": "AS_INTEGER(WIDEN({0} & 1))",
    "copy": "{0}",
    "mark": "{0}",
}
