"""Nested tuples, lists, dicts and complex values, taken apart and put together again."""

from collections.abc import Callable, Iterator
from typing import Any

from ._operand import Operand, Pair, pair_of

Structure = tuple[Any, ...] | None  # None is a leaf; else what builds the node, the keys and the children


def holds_operands(item: Any) -> bool:
    """Whether it is an array or a traced value, or a list or a tuple with one at any depth."""
    if not isinstance(item, list | tuple):
        return isinstance(item, Operand)
    plain = not any(
        issubclass(kind, Operand | list | tuple) for kind in set(map(type, item))
    )  # which is quick
    return not plain and any(map(holds_operands, item))


def flatten(tree: Any, leaves: list[Any]) -> Structure:
    """Appends the leaves. A list of plain numbers is one leaf, since it stands for an array."""
    if isinstance(tree, Pair):
        leaves += tree._parts
        return pair_of, None, (None, None)
    if isinstance(tree, dict):
        return dict, tuple(tree), tuple(flatten(item, leaves) for item in tree.values())
    if isinstance(tree, tuple) or (isinstance(tree, list) and holds_operands(tree)):
        return type(tree), None, tuple([flatten(item, leaves) for item in tree])
    leaves.append(tree)
    return None


def unflatten(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    kind, keys, children = structure
    items = [unflatten(child, leaves) for child in children]
    if kind is dict:
        return dict(zip(keys, items, strict=True))
    return kind(items) if isinstance(kind, type) and not hasattr(kind, "_fields") else kind(*items)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    flatten(tree, found)
    return found


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    found: list[Any] = []
    return unflatten(flatten(tree, found), map(function, found))
