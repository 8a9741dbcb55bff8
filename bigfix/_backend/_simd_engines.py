"""The engines that multiply long limbs on a CPU's SIMD units. They share cl/simd/multiply.cl."""

from dataclasses import replace
from typing import ClassVar, Self

from bigfix._ir._program import Op, Program
from bigfix._runtime._hardware import Hardware

from ._engines import SHORT_DIVISION_WORDS, Blocked, Unfit

IFMA_MAX_BITS = 52_000  # of the shorter factor; see cl/simd/ifma.cl


class _LongLimbs(Blocked):
    """Like the blocked engine, but a product first cuts its operands into limbs of 64 bits' storage."""

    multiplies_in_blocks = False
    limb_bits: ClassVar[int]
    columns: ClassVar[int]  # that are summed at once

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        # A product reads each operand once, to unpack it, so only loops and divisions need copies.
        rereads = (program.loops and program.limb_products) or program.division_words > SHORT_DIVISION_WORDS
        in_place = not (rereads or program.has_divsteps)
        return replace(super().fitted(program, hardware, size), block=(cls.columns, 1), in_place=in_place)

    def division_words(self, hardware: Hardware) -> float:
        return 45 if self.lanes > 1 else 96

    def multiply_template(self, op: Op) -> str:
        return "simd/multiply.cl"

    def work_words(self, op: Op) -> int:
        """Counts two words for each limb of the factors and the product, with padding, and one to align."""
        if not op.limb_products:
            return 0
        limbs = sum(-(-32 * operand.words // self.limb_bits) for operand in op.operands)
        return 2 * (2 * limbs + 3 * self.block[0] + 8) + 1


class Doubles(_LongLimbs):
    """Multiplies limbs of 48 bits by FMA."""

    name, limb_bits = "doubles", 48
    headers = "serial/engine.cl", "simd/doubles.cl", "simd/shared.cl"
    columns = 4  # the sums of six no longer stay in the 16 registers of AVX2

    @staticmethod
    def suits(hardware: Hardware) -> bool:
        """Says whether the device has FMA in hardware, as every CPU does whose vectors hold four longs."""
        return hardware.cpu and hardware.doubles and hardware.lanes >= 4

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        if hardware.gpu or not hardware.doubles:
            raise Unfit(f"the doubles engine takes a CPU with doubles, not {hardware.name}")
        return super().fitted(program, hardware, size)


class Ifma(_LongLimbs):
    """Multiplies limbs of 52 bits with AVX-512 IFMA, which other CPUs imitate slowly."""

    name, limb_bits, columns = "ifma", 52, 6
    headers = "serial/engine.cl", "simd/ifma.cl", "simd/shared.cl"

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        if hardware.gpu:
            raise Unfit(f"the ifma engine takes a CPU, not {hardware.name}")
        if program.longest_factor > IFMA_MAX_BITS:
            raise Unfit(f"the ifma engine takes up to {IFMA_MAX_BITS:,} bits, not {program.longest_factor:,}")
        return super().fitted(program, hardware, size)

    def macros(self, hardware: Hardware) -> dict[str, object]:
        return {"IFMA": hardware.ifma and self.lanes == 8}
