"""Nested tuples, lists, dicts and complex values, taken apart and put together again."""

from collections.abc import Callable, Iterator
from typing import Any

from ._operand import Operand, Pair, pair_of

Structure = tuple[Any, ...] | None  # None is a leaf; else what builds the node, the keys and the children


def _holds_operands(item: Any) -> bool:
    return isinstance(item, Operand) or (isinstance(item, list | tuple) and any(map(_holds_operands, item)))


def flatten(tree: Any, leaves: list[Any]) -> Structure:
    """Appends the leaves. A list of plain numbers is one leaf, since it stands for an array."""
    if isinstance(tree, Pair):
        leaves += tree._parts
        return pair_of, None, (None, None)
    if isinstance(tree, dict):
        return dict, tuple(tree), tuple(flatten(item, leaves) for item in tree.values())
    if isinstance(tree, tuple) or (isinstance(tree, list) and _holds_operands(tree)):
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
