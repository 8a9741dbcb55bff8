"""Looks at the marks of a result before the user gets it, and raises where that is due."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from bigfix._memory import _move, _transfer
from bigfix._memory._storage import Storage
from bigfix._numbers._marks import FRACTION
from bigfix._numbers._operands import NEEDS_A_FRACTION
from bigfix._numbers._values import element_name
from bigfix._runtime import _options
from bigfix._tracing import _tree
from bigfix._tracing._operand import Stored

P = ParamSpec("P")
T = TypeVar("T")


def _is_marked(storage: Storage) -> NDArray[np.bool_]:
    return np.asarray(_transfer.read_marks(_move.dense(storage)) != 0)


def refuse_fractions(results: Sequence[Storage]) -> None:
    for result in results:
        if (
            _transfer.may_have_mark(result, FRACTION)
            and (found := _transfer.read_marks(result) == FRACTION).any()
        ):
            name = element_name(int(found.argmax()), result.shape)
            raise TypeError(f"{name} of the result has a fraction; {NEEDS_A_FRACTION}")


def refuse_new_marks(results: Sequence[Storage], alike: Sequence[Storage], others: Sequence[Storage]) -> None:
    """A mark is old if one of `alike` has one at that element, or one of `others` has one anywhere."""
    for result in results:
        if (marks := _transfer.read_marks(result)).any() and not any(_is_marked(x).any() for x in others):
            for operand in alike:
                marks = np.where(_is_marked(operand), np.uint8(0), marks)
            _transfer.refuse_marked(marks, result.dtype, result.shape)


def vetted(function: Callable[P, T]) -> Callable[P, T]:
    """For a public function that can make marks and is not elementwise, so that it obeys marks="raise"."""

    def storages(tree: Any) -> list[Storage]:
        return [leaf._storage for leaf in _tree.leaves(tree) if isinstance(leaf, Stored)]

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        if not _options.current().raises:
            return function(*args, **kwargs)
        with _options.changed(raises=False):
            result = function(*args, **kwargs)
        refuse_new_marks(storages(result), (), storages((args, kwargs)))
        return result

    return call
