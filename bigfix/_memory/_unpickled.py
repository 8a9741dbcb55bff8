"""Unpickling where the device cannot take the array: after a fork, or with no device or no memory.

A process pool loses a task whose arguments fail to unpickle, and waits for it for ever. So such an array
stays on the host, and the error comes when it is used, inside the task.
"""

import math
from typing import Any

from bigfix._numbers._types import Dtype
from bigfix._runtime._options import device_for

from ._encoding import Part
from ._storage import Shape, Storage


class _Stranded(Storage):
    """Has no form and no buffer until one of them is asked for, which tries the upload again."""

    def __init__(self, part: Part) -> None:
        self._part = part

    def __getattr__(self, name: str) -> Any:
        if name not in Storage.__slots__:
            raise AttributeError(name)
        uploaded = self._part.uploaded(device_for(None))
        self.form, self.buffer = uploaded.form, uploaded.buffer
        return getattr(uploaded, name)

    @property
    def shape(self) -> Shape:
        return self._part.shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> Dtype:
        return self._part.dtype


def unpickled(part: Part) -> Storage:
    try:
        return part.uploaded(device_for(None))
    except (MemoryError, RuntimeError):
        return _Stranded(part)
