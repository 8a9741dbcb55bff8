"""Gives elements marks directly, without the arithmetic that would make them."""

import numpy as np


def write_marks(storage, marks):
    storage.memory.leave_host()
    if storage.size:
        storage.runtime.write(storage.buffer, np.ascontiguousarray(marks), storage.form.marks_offset)
