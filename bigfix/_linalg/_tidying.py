"""Work that grows wider at each step leaves buffers and tables of sizes that nothing will want again."""

from collections.abc import Iterator
from contextlib import contextmanager

from bigfix._matrix._method import forget_tables
from bigfix._runtime._choice import Device, runtime

SPARE_BYTES, SPARE_MULTIPLE = 64 << 20, 32  # a call may leave so much taken, or so many times its operands


def tidy(device: Device) -> None:
    forget_tables()
    runtime(device).give_back_unused()


@contextmanager
def tidying(device: Device, operand_bytes: int) -> Iterator[None]:
    most = runtime(device).bytes_taken + max(SPARE_BYTES, SPARE_MULTIPLE * operand_bytes)
    try:
        yield
    finally:
        if runtime(device).bytes_taken > most:
            tidy(device)
