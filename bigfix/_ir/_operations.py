"""The table of the operations that a program can have.

Numbers are plain two's complement integers here, and scaling is in the parameters. An int64 can stand for a
number of three words. Every value carries a mark, which an operation passes on to its results. The bits of a
marked value are not defined, so they never decide a further mark.

An operation on numbers is a primitive: a template in cl/, which gets its parameters as macros in upper case.
One on int64s and bools is an OpenCL expression of its operands; cl/integers.cl has the functions.
"""

from enum import Enum, auto
from typing import NamedTuple

# The blocked and team engines add up at most 65,536 products of 24-bit limbs in a 64-bit column.
LONGEST_FACTOR_BITS = 65_536 * 24


class Role(Enum):
    """The part that an operation plays in a program."""

    GIVEN = auto()  # its result is there before the program starts
    OUTPUT = auto()
    COMPUTE = auto()
    FLOW = auto()


class Operation(NamedTuple):
    """A row of the table: what an operation takes, and how it is printed."""

    operands: tuple[str, ...] = ()  # those called a to e are numbers
    parameters: tuple[str, ...] = ()
    role: Role = Role.COMPUTE
    expression: str | None = None  # if the result is an int64 or a bool; {0} and {1} are the operands
    overflows: bool = False  # its primitive returns a mask of overflow, or its expression sets `overflow`


def _scalar(expression: str, overflows: bool = False) -> Operation:
    return Operation(("x", "y")[: 1 + ("{1}" in expression)], expression=expression, overflows=overflows)


OPERATIONS = {
    # An element of the array with this index.
    "input": Operation((), ("index",), Role.GIVEN),
    # The value with this index, of up to three words. It is the same for all elements, and passed at the
    # launch.
    "scalar": Operation((), ("index",), Role.GIVEN),
    # An int64 or a bool that is written into the kernel.
    "constant": Operation((), ("value",), Role.GIVEN),
    # The whole of the array with this index, which only `lookup` can read.
    "table": Operation((), ("index",), Role.GIVEN),
    "output": Operation(("value",), ("index",), Role.OUTPUT),
    #
    "copy": Operation(("a",), expression="{0}"),
    # a or b, with its mark. A marked condition gives only its own.
    "select": Operation(("condition", "a", "b")),
    # The element of a table that has this flat index, with its mark. A marked index gives only its own, and
    # one out of range gives any value.
    "lookup": Operation(("table", "position")),
    # floor(a * 2**a_shift) + floor(b * 2**b_shift), or the difference. If it wraps, high bits that do not fit
    # are lost without a mark.
    "add": Operation(("a", "b"), ("a_shift", "b_shift", "subtract", "wraps"), overflows=True),
    # a * 2**a_shift < b * 2**b_shift, or ==. Neither shift is negative.
    "compare": Operation(("a", "b"), ("a_shift", "b_shift", "equal")),
    # a * b / 2**shift, rounded to nearest with ties to even. It can wrap likewise. A rare one seldom runs, so
    # short code matters more than speed.
    "multiply": Operation(("a", "b"), ("shift", "wraps", "rare"), overflows=True),
    # a times an int64.
    "scale": Operation(("a", "factor"), overflows=True),
    # A quotient and a remainder of floor(a * 2**count) by a normalised b; cl/long_division.cl has the rules.
    "divide": Operation(("a", "b", "count")),
    # 1 if a / 2**shift, rounded to nearest with ties to even, lies above its floor, and else 0.
    "rounds_up": Operation(("a",), ("shift",)),
    # floor(a * 2**count), for a count of either sign. High bits that do not fit are lost without a mark.
    "shift": Operation(("a", "count")),
    # The fewest bits that hold a with its sign; 0 for zero.
    "length": Operation(("a",)),
    # The low 64 bits of a, as an int64.
    "low_bits": Operation(("a",)),
    # a & b, a | b or a ^ b, for the kinds 0, 1 and 2.
    "bitwise": Operation(("a", "b"), ("kind",)),
    # How many bits of the words of a are set.
    "count_ones": Operation(("a",)),
    # Batches of Bernstein and Yang's divsteps towards the gcd of a and b. It gives the next lead, a and b.
    # With cofactors it also takes the last three operands, and gives the next d and e. See cl/divsteps.cl.
    "divsteps": Operation(("lead", "a", "b", "c", "d", "e", "inverse"), ("batches", "cofactors")),
    # A power modulo an odd b, with the exponent c; cl/power/montgomery.cl has the rules.
    "power": Operation(("a", "b", "c"), ("limb", "limbs", "block", "window")),
    # The exponent and the mantissa of a float; cl/floats/packing.cl has the encoding.
    "unpack": Operation(("a",)),
    # The larger exponent of two floats, and their sum or difference there; see cl/floats/aligning.cl.
    "aligned_sum": Operation(("a", "b"), ("subtract",)),
    # The float nearest to a * 2**scale; see cl/floats/rounding.cl. If it wraps, its range is not checked.
    "pack": Operation(("a", "scale", "precision", "nudge"), ("wraps",), overflows=True),
    # Whether `pack` would find a tie; see cl/floats/is_tie.cl.
    "is_tie": Operation(("a", "precision")),
    # Whether the value has no mark. The result gets that mark all the same.
    "unmarked": Operation(("value",), expression="MASK({0} == ZERO)"),
    # The value, with this mark added where the condition holds and has no mark itself.
    "mark": Operation(("value", "condition"), ("mark",), expression="{0}"),
    # Two ways to one value. The first uses `divide`, with a divisor of so many words.
    # `Program.resolved` keeps one way, so no engine ever sees this operation.
    "either": Operation(("by_words", "by_products"), ("words",)),
    # A value that many steps compute, followed by the operands from which the host gets it in one call, of
    # the `Direct` with this index. A program for a device keeps only the steps.
    "direct": Operation((), ("index",)),
    # A function that may need Ziv's iteration. It stands for steps that
    # _tracing/_ziv.py fills in, so no engine sees this one either.
    "ziv": Operation((), ("index",)),
    #
    "int_add": _scalar("integer_add({0}, {1}, &overflow)", overflows=True),
    "int_subtract": _scalar("integer_subtract({0}, {1}, &overflow)", overflows=True),
    "int_multiply": _scalar("integer_multiply({0}, {1}, &overflow)", overflows=True),
    "int_shift_left": _scalar("integer_shift_left({0}, {1}, &overflow)", overflows=True),
    "int_floor_divide": _scalar("integer_floor_divide({0}, {1}, &overflow)", overflows=True),
    "int_shift_right": _scalar("integer_shift_right({0}, {1})"),
    "int_remainder": _scalar("integer_remainder({0}, {1})"),
    "int_length": _scalar("integer_length({0})"),
    "int_wrapping_add": _scalar("AS_INTEGER(AS_WIDE({0}) + AS_WIDE({1}))"),
    "int_wrapping_multiply": _scalar("AS_INTEGER(AS_WIDE({0}) * AS_WIDE({1}))"),
    "int_less": _scalar("INTEGER_MASK({0} < {1})"),
    "int_equal": _scalar("INTEGER_MASK({0} == {1})"),
    "int_and": _scalar("{0} & {1}"),
    "int_or": _scalar("{0} | {1}"),
    "int_xor": _scalar("{0} ^ {1}"),
    "int_not": _scalar("~{0}"),
    "int_from_bool": _scalar("AS_INTEGER(WIDEN({0} & 1))"),
    #
    # Its operands are the initial state, and its results are the state. `rounds` is how often it runs,
    # or 0 if that is not known. A loop with known rounds is **counted**, and planned like straight code.
    "loop": Operation((), ("rounds",), Role.FLOW),
    # Its operands are a condition, and then the state.
    "exit_unless": Operation(role=Role.FLOW),
    # Ends the loop's body. Its operands are the next state, and then the state.
    "repeat": Operation(role=Role.FLOW),
}
