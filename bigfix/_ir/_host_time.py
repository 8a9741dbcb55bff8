"""Estimates how long the host takes, to decide whether a call is worth a device.

The figures are those of GMP and CPython on one x86-64 core. They only have to be right within a small factor.
"""

import math
from collections.abc import Sequence

from ._on_host import Direct
from ._operations import Role
from ._program import Op, Program

STEP_SECONDS = 1.2e-7  # a statement of Python on short integers
WORD_SECONDS = 5e-10  # a word that such a statement reads or writes


def product_seconds(a_words: int, b_words: int) -> float:
    """Estimates one product. GMP goes from the schoolbook method to Toom's, and then to an FFT."""
    short, long = sorted((a_words / 2, b_words / 2))  # in limbs of 64 bits
    return STEP_SECONDS + 1e-9 * long * min(short, 5.5 * math.sqrt(short), 330)


def element_seconds(program: Program, functions: Sequence[Direct]) -> float:
    """Estimates one element of a program without steps, with one round of each loop that is not counted."""

    def seconds(op: Op) -> float:
        words = [value.words for value in op.values]
        step = STEP_SECONDS * (op.operation.role is not Role.GIVEN) + WORD_SECONDS * sum(words)
        if op.name == "direct":
            return step + functions[op.named["index"]].products * product_seconds(max(words), max(words))
        return step + product_seconds(*words[1:]) if op.name == "multiply" else step

    return sum(seconds(op) * repeats for op, repeats in zip(program.ops, program.repeats, strict=True))
