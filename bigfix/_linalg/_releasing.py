"""Gives back the device memory that a solver leaves behind.

Its working numbers grow wider at each step, so the memory pool and the cache of tables fill up with buffers
of sizes that nothing will ask for again.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from bigfix._matrix._method import forget_tables
from bigfix._runtime._choice import Device

SPARE_BYTES, SPARE_MULTIPLE = 64 << 20, 32  # the pool may grow by so much, or by so many times the operands


def release_unused(device: Device) -> None:
    """Drops the cached tables of matrix products, and returns the pool's free buffers to the driver."""
    forget_tables()
    if device._runtime:
        device._runtime.give_back_unused()


def _bytes_taken(device: Device) -> int:
    return device._runtime.bytes_taken if device._runtime else 0


@contextmanager
def releasing_unused(device: Device, operand_bytes: int) -> Iterator[None]:
    """Calls `release_unused` after the block, if the pool has grown far more than the operands explain."""
    most = _bytes_taken(device) + max(SPARE_BYTES, SPARE_MULTIPLE * operand_bytes)
    try:
        yield
    finally:
        if _bytes_taken(device) > most:
            release_unused(device)
