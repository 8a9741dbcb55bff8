"""Keeps a forked process from the drivers, which it inherits without their threads, and so would hang."""

import os

AFTER_FORK = (
    "OpenCL cannot be used after fork(), because it would hang. "
    "Start processes with multiprocessing.get_context('spawn')."
)

_forked = False


def was_forked() -> bool:
    return _forked


def refuse_after_fork() -> None:
    if _forked:
        raise RuntimeError(AFTER_FORK)


def _note_fork() -> None:
    global _forked
    _forked = True


def note_opencl_started() -> None:
    """Arms the guard. A fork before the drivers are loaded is harmless."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_note_fork)
