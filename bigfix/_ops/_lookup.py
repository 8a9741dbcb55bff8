"""Records `table[i]` for a traced index, where the table is an array that the function closes over."""

import math

from bigfix._memory import _selection
from bigfix._numbers._marks import Mark
from bigfix._numbers._types import INT64
from bigfix._tracing import _tree
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import lift, table_of
from bigfix._tracing._trace import Symbolic, Trace, Traced

from ._arithmetic import as_int64, small, where
from ._scaled import marked

_ONLY_INTEGERS = "a traced index must be an int64, such as a loop's counter, beside only integers and slices"


def _checked(index: object, length: int) -> Traced:
    """Returns an index in [0, length), counting a negative one from the end, or else 0 with a mark."""
    if not isinstance(index, Traced | Hosted) or (isinstance(index, Hosted) and not index.sort.int_bits):
        raise TypeError(_ONLY_INTEGERS)
    if small(index).type is not INT64:
        raise TypeError(_ONLY_INTEGERS)
    i, size = as_int64(index), Hosted.fixed(index.trace, length)
    inside = (i >= -size) & (i < size)
    i = where(inside, i, i.trace.constant(0))
    return marked(where(i < 0, i + size, i), ~inside, Mark.DOMAIN)


def _position(trace: Trace, shape: tuple[int, ...], key: tuple[object, ...]) -> Traced:
    """Records the flat index for a key. The axes that the key leaves broadcast like any other array."""
    rest = _selection.select(
        _selection.whole(shape), tuple(0 if isinstance(part, Symbolic) else part for part in key)
    )
    if not isinstance(rest, _selection.Strided):
        raise TypeError(_ONLY_INTEGERS)
    position = as_int64(Hosted.fixed(trace, rest.indices() if rest.shape else rest.first))
    taking = [part for part in key if part is not None]  # each takes an axis, but for an ellipsis
    after = next((k for k, part in enumerate(taking) if part is Ellipsis), len(taking))
    for k, part in enumerate(taking):
        if isinstance(part, Symbolic):
            axis = k if k < after else k + len(shape) - len(taking)
            position = position + _checked(lift(trace, part), shape[axis]) * math.prod(shape[axis + 1 :])
    return position


def lookup(trace: Trace, array: _tree.Tree, key: object) -> _tree.Tree:
    position = _position(trace, array.shape, key if isinstance(key, tuple) else (key,))
    return _tree.mapped(
        lambda part: trace.record("lookup", part._dtype, (table_of(trace, part), position)), array
    )
