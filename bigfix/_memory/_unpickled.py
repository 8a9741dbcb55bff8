"""Defers the upload of an unpickled array that its device cannot take, as for lack of memory.

A process pool loses a task whose arguments fail to unpickle, and waits for it for ever. So such an array
stays on the host, and the error comes when it is used, inside the task.
"""

import math

from bigfix._numbers._types import Dtype
from bigfix._runtime._options import device_for

from ._encoding import Part
from ._storage import Form, Memory, Shape, Storage


class _NotUploaded(Storage):
    """A storage whose data is still on the host. Asking for its form or memory tries the upload again."""

    def __init__(self, part: Part) -> None:
        self._part = part

    def __getattr__(self, name: str) -> Form | Memory:
        if name not in Storage.__slots__:
            raise AttributeError(name)
        uploaded = self._part.uploaded(device_for(None))
        self.form, self.memory = uploaded.form, uploaded.memory
        return self.form if name == "form" else self.memory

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
        return _NotUploaded(part)
