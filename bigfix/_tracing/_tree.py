"""Takes nested tuples, lists, dicts and complex values apart and rebuilds them, like JAX's pytrees."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from ._operand import Operand, Pair, pair_of

Tree: TypeAlias = Any  # a leaf, or a tuple, list, dict or complex value of trees
Leaf: TypeAlias = Any  # a real array, a real traced value or a host value
# A structure is None for a leaf. For a node it has the constructor, a dict's keys and the children.
Structure = tuple[Any, ...] | None
PAIR: Structure = pair_of, None, (None, None)


def holds_operands(item: object) -> bool:
    """Returns whether an item is an array or a traced value, or a list or tuple with one at any depth."""
    if not isinstance(item, list | tuple):
        return isinstance(item, Operand)
    # Looking only at the distinct types is quick for a long list of numbers.
    plain = not any(issubclass(kind, Operand | list | tuple) for kind in set(map(type, item)))
    return not plain and any(map(holds_operands, item))


def flatten(tree: Tree, leaves: list[Leaf]) -> Structure:
    """Appends a tree's leaves to a list, and returns its structure.

    A list of plain numbers is one leaf, since it stands for an array.
    """
    if isinstance(tree, Pair):
        leaves += tree._parts
        return PAIR
    if isinstance(tree, dict):
        return dict, tuple(tree), tuple(flatten(item, leaves) for item in tree.values())
    if isinstance(tree, tuple) or (isinstance(tree, list) and holds_operands(tree)):
        return type(tree), None, tuple([flatten(item, leaves) for item in tree])
    leaves.append(tree)
    return None


def unflatten(structure: Structure, leaves: Iterator[Leaf]) -> Tree:
    if structure is None:
        return next(leaves)
    kind, keys, children = structure
    items = [unflatten(child, leaves) for child in children]
    if kind is dict:
        return dict(zip(keys, items, strict=True))
    return kind(items) if isinstance(kind, type) and not hasattr(kind, "_fields") else kind(*items)


def leaves(tree: Tree) -> list[Leaf]:
    found: list[Leaf] = []
    flatten(tree, found)
    return found


def mapped(function: Callable[[Leaf], Tree], tree: Tree) -> Tree:
    found: list[Leaf] = []
    return unflatten(flatten(tree, found), map(function, found))
