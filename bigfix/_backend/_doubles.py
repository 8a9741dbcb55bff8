"""The engine that multiplies on a CPU's floating-point units."""

from dataclasses import replace
from typing import Self

from bigfix._ir._program import Op, Program
from bigfix._runtime._hardware import Hardware

from ._engines import SHORT_DIVISION_WORDS, Blocked, Unfit

COLUMNS = 4  # the sums of six no longer stay in the 16 registers of AVX2


class Doubles(Blocked):
    """Like the blocked engine, but with products of 48-bit limbs by FMA; see cl/doubles/columns.cl."""

    name, multiplies_in_blocks = "doubles", False
    headers = "serial/engine.cl", "doubles/columns.cl"

    @staticmethod
    def suits(hardware: Hardware) -> bool:
        """Says whether the device has FMA in hardware, as every CPU does whose vectors hold four longs."""
        return hardware.cpu and hardware.doubles and hardware.lanes >= 4

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        if hardware.gpu or not hardware.doubles:
            raise Unfit(f"the doubles engine takes a CPU with doubles, not {hardware.name}")
        # A product reads each operand once, to unpack it, so only loops and divisions need copies.
        rereads = (program.loops and program.limb_products) or program.division_words > SHORT_DIVISION_WORDS
        return replace(super().fitted(program, hardware, size), block=(COLUMNS, 1), in_place=not rereads)

    def division_words(self, hardware: Hardware) -> float:
        return 45 if self.lanes > 1 else 96

    def work_words(self, op: Op) -> int:
        """Counts two words for each limb, zeros included, the product's words, and one more to align them."""
        if not op.limb_products:
            return 0
        words, columns = sum(operand.words for operand in op.operands), self.block[0]
        return 2 * (words // 3 * 2 + 2 * columns) + words + columns // 2 * 3 + 1
