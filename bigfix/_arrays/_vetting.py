"""Checks the marks of a result before the user gets it.

A call raises if an integer result had a fraction, and under `options(marks="raise")` if it made any mark.
"""

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from bigfix._memory import _move, _transfer
from bigfix._memory._storage import Storage
from bigfix._numbers._marks import FRACTION
from bigfix._numbers._types import NEEDS_A_FRACTION
from bigfix._numbers._values import element_name
from bigfix._runtime import _options
from bigfix._tracing import _tree
from bigfix._tracing._operand import Stored

Public = TypeVar("Public", bound=Callable[..., object])


def _is_marked(storage: Storage) -> NDArray[np.bool_]:
    return np.asarray(_transfer.read_marks(_move.dense(storage)) != 0)


def refuse_fractions(results: Sequence[Storage]) -> None:
    for result in results:
        if len(found := _transfer.marked_indices([result], FRACTION)):
            name = element_name(int(found[0]), result.shape)
            raise TypeError(f"{name} of the result has a fraction; {NEEDS_A_FRACTION}")


def refuse_new_marks(results: Sequence[Storage], alike: Sequence[Storage], others: Sequence[Storage]) -> None:
    """Raises the error of the first mark in the results that does not come from an operand.

    A mark may come from one of `alike` at the same element, or from one of `others` at any element.
    """
    for result in results:
        if (marks := _transfer.read_marks(result)).any() and not any(_is_marked(x).any() for x in others):
            for operand in alike:
                marks = np.where(_is_marked(operand), np.uint8(0), marks)
            _transfer.refuse_marked(marks, result.dtype, result.shape)


def vetted(function: Public) -> Public:
    """Makes a public function that is not elementwise obey `options(marks="raise")`."""

    def storages(tree: object) -> list[Storage]:
        return [leaf._storage for leaf in _tree.leaves(tree) if isinstance(leaf, Stored)]

    @functools.wraps(function)
    def call(*args: object, **kwargs: object) -> object:
        if not _options.current().raises:
            return function(*args, **kwargs)
        with _options.changed(raises=False):
            result = function(*args, **kwargs)
        refuse_new_marks(storages(result), (), storages((args, kwargs)))
        return result

    return cast(Public, call)  # mypy can resolve this form of decorator inside the package's import cycle
