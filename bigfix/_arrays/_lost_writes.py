"""Warns of a write that nothing can read, such as `b[0][1] = 99`, where `b[0]` is a copy.

Such a copy remembers the instruction of the user's code that made it. If that code writes to it before it
has stored anything or ended the statement, the copy has no name, and is about to be dropped.
"""

import dis
import sys
import warnings
from types import CodeType, FrameType

Origin = tuple[CodeType, int]

_KEEPS_OR_ENDS = {
    code for name, code in dis.opmap.items() if name.startswith(("STORE_", "RETURN_", "YIELD_", "POP_TOP"))
}
_ADVICE = (
    "this writes to a copy that is dropped at once, so the array does not change: indexing, reshape and .T "
    "copy. Assign in one step: b[0, 1] = 99 for b[0][1] = 99, and b[0] = bigfix.add(p, q) for out=b[0]."
)


def _users_frame() -> tuple[FrameType, int]:
    """The innermost that is not bigfix's, and its stack level as our caller sees it."""
    frame, level = sys._getframe(2), 2
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("bigfix."):
        frame, level = frame.f_back, level + 1
    return frame, level


def origin() -> Origin:
    frame = _users_frame()[0]
    return frame.f_code, frame.f_lasti


def warn_if_lost(copied_at: Origin | None) -> None:
    if copied_at is None:
        return
    (code, start), (frame, level) = copied_at, _users_frame()
    if frame.f_code is code and start < frame.f_lasti:
        in_place = dis.opname[code.co_code[frame.f_lasti]] == "BINARY_OP"  # `b[0] += 1` stores its result
        if not in_place and _KEEPS_OR_ENDS.isdisjoint(code.co_code[start : frame.f_lasti : 2]):
            warnings.warn(_ADVICE, stacklevel=level)
