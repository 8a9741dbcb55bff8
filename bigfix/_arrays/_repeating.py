"""Repeats a call whose arguments are like those of an earlier one, without looking at them afresh.

On small arrays the time of a call is spent in Python. So a call on arrays of the same forms, and on single
numbers of the same types, goes straight to the prepared `Call`.
"""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from bigfix._memory._storage import Storage
from bigfix._runtime._options import current
from bigfix._tracing._tree import Tree

from ._array import Array
from ._call import Call
from ._complex import Complex
from ._recording import KEPT_CALLS, Recording
from ._shaped import Shaped

_SINGLE = {int, float, complex, bool, str, Fraction, np.int64, np.float64}  # types of one unchangeable number

# Takes the positional arguments and any `out`. It returns the result, and any way to repeat the call.
General = Callable[[tuple[Tree, ...], Shaped | None], tuple[Tree, tuple[Recording, Call] | None]]


class _Earlier:
    """An earlier call, with its last host values and the inputs and scalars that those gave."""

    __slots__ = "call", "last", "recording"

    def __init__(self, recording: Recording, call: Call) -> None:
        self.recording, self.call = recording, call
        self.last: tuple[list[object] | None, list[Storage], list[int]] = None, [], []


def repeating(general: General) -> Callable[..., Tree]:
    """Returns a function of `*operands, out=None` that calls `general` unless it can repeat a call."""
    known: dict[tuple[object, ...], _Earlier] = {}

    def call(*operands: Tree, out: Shaped | None = None) -> Tree:
        key: list[object] = [current()]
        inputs: list[Storage] = []
        numbers: list[object] = []
        for x in operands:
            if (kind := type(x)) is Array:
                inputs.append(view := x._view)
                key.append(view.form)
            elif kind is Complex:
                inputs += (views := x._views)
                key.append((views[0].form, views[1].form))
            elif kind in _SINGLE:
                numbers.append(x)
                key.append(kind)
            else:
                return general(operands, out)[0]
        targets: tuple[Storage, ...] = ()
        if out is not None:
            if type(out) not in (Array, Complex) or not out._writeable:
                return general(operands, out)[0]
            targets = out._views
            key += None, *[target.form for target in targets]

        if earlier := known.get(signature := tuple(key)):
            last, more, scalars = earlier.last
            if numbers != last:
                leaves = [leaf for x in operands for leaf in (x._parts if type(x) is Complex else (x,))]
                if found := earlier.recording.from_host_values(leaves, earlier.call.device):
                    last, more, scalars = earlier.last = numbers, *found
            if last is numbers or numbers == last:
                results = earlier.call(inputs + more if more else inputs, scalars, targets)
                return earlier.recording.result(results) if out is None else out
        result, repeatable = general(operands, out)
        if repeatable:
            if len(known) >= KEPT_CALLS:
                known.clear()
            known[signature] = _Earlier(*repeatable)
        return result

    return call
