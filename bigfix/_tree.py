"""Nested tuples, lists and dicts of values, taken apart and put together again."""

from collections.abc import Iterator
from typing import Any

from ._operand import Operand

Structure = tuple[Any, ...] | None  # None is a leaf; else the type, the keys and the children


def _holds_operands(item: Any) -> bool:
    return isinstance(item, Operand) or (isinstance(item, list | tuple) and any(map(_holds_operands, item)))


def flatten(tree: Any, leaves: list[Any]) -> Structure:
    """Appends the leaves. A list of plain numbers is one leaf, since it stands for an array."""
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
    return kind(*items) if hasattr(kind, "_fields") else kind(items)
