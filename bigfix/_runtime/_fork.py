"""Makes use after fork() an error: the child inherits the drivers without their threads, and would hang."""

import os

_forked = False


def refuse_after_fork() -> None:
    if _forked:
        raise RuntimeError(
            "bigfix cannot be used after fork(), because OpenCL would hang. "
            "Start processes with multiprocessing.get_context('spawn')."
        )


def _note_fork() -> None:
    global _forked
    _forked = True


def note_opencl_started() -> None:
    """Arms the guard. A fork before the drivers are loaded is harmless."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_note_fork)
