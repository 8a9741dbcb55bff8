"""Multiplies the solvers' integer matrices, by the fastest of three methods for their shape and width.

A large product goes through the residue number system of _matrix/. A small one is summed term by term, by a
kernel that takes any width. Numbers too wide for both go to the ordinary `matmul`, which compiles for each
width.
"""

import math
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from bigfix._api._dot import matmul
from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._matrix._launching import strided
from bigfix._matrix._method import Sizes
from bigfix._matrix._product import LEAST_SECONDS, Factor, Product, sum_bits, terms
from bigfix._memory._storage import Form, Shape, Storage
from bigfix._numbers._format import integer_format
from bigfix._runtime._checks import WrongResults
from bigfix._runtime._choice import Device
from bigfix._runtime._offload import Offload

from . import _entries, _on_host
from ._entries import Operand, working_form
from ._on_host import Term

LONGEST_ENTRY = 1 << 21  # in limb products, the most that one work-item is given
ITEMS_TO_FILL = 256  # work-items for each compute unit of a GPU

_accounts: dict[Device, Offload] = defaultdict(Offload)


class Matrices(NamedTuple):
    """One factor: the integers of a Dyadic, without its exponent."""

    parts: tuple[Storage, ...]
    bits: int
    strides: tuple[int, ...]
    shape: Shape
    adjoint: bool


def _by_engines(
    a: Matrices, b: Matrices, bits: int, low: int, form: Form, entrywise: bool
) -> tuple[Storage, ...]:
    """Multiplies by the ordinary `matmul`, for numbers so wide that it pays to compile kernels for them."""

    def array(x: Matrices) -> Array | Complex:
        own = working_form(form.device, x.shape, x.bits + 1)
        signs = 1, -1 if x.adjoint else 1
        each = (
            Term(part, x.strides, 0, (sign, sign, sign)) for part, sign in zip(x.parts, signs, strict=False)
        )
        parts = [_entries.combine(own, x.shape, x.bits + 1, term) for term in each]
        return (Complex if len(parts) > 1 else Array)._of(*parts)._viewed(x.shape + (1, 1) * entrywise)

    int_bits = integer_format(bits).bits
    _entries.refuse_width(int_bits)
    strides = form.shape[1] * form.shape[2], form.shape[2], 1
    exact = matmul(array(a), array(b), int_bits=int_bits)._storages
    return tuple(
        _entries.combine(form, form.shape, 0, Term(strided(part), strides, -32 * low, (1, 1, 1)))
        for part in exact
    )


def multiply(a: Matrices, b: Matrices, shape: Shape, low: int, entrywise: bool) -> tuple[Storage, ...]:
    """Returns the parts of a matrix or entrywise product without its `low` lowest words, within two ulps."""
    left, right = (
        Factor(a.parts, a.adjoint, a.bits, a.adjoint),
        Factor(b.parts, not b.adjoint, b.bits, b.adjoint),
    )
    depth, device = 1 if entrywise else a.shape[2], a.parts[0].device
    bits = sum_bits(left, right, depth) + 2
    form = working_form(device, shape, max(bits - 32 * low, 2) + 1)
    if entrywise:
        x_strides, y_strides = a.strides, b.strides
    else:
        x_strides, y_strides = (
            (*a.strides[:2], 0, a.strides[2]),
            (b.strides[0], 0, b.strides[2], b.strides[1]),
        )
    x, y = Operand(a.parts, -(-a.bits // 32), x_strides), Operand(b.parts, -(-b.bits // 32), y_strides)

    def on_host(deadline: float) -> tuple[Storage, ...]:
        factors = (a.parts, x_strides), (b.parts, y_strides)
        return tuple(_on_host.sum_products(form, *factors, depth, low, each) for each in terms(left, right))

    def on_device() -> tuple[Storage, ...]:
        hardware, entry_cost = device._hardware, _entries.product_cost(x, y, depth)
        items = max(form.size, ITEMS_TO_FILL * hardware.units * hardware.gpu)
        cost = len(a.parts) * len(b.parts) * items * entry_cost
        too_long = entry_cost > LONGEST_ENTRY * (1 if hardware.gpu else 16)
        if not entrywise and (too_long or cost > LEAST_SECONDS * hardware.rate):
            product = Product(left, right, Sizes(shape[0], shape[1], shape[2], depth), 32 * low, form)
            if product.cost < (math.inf if too_long else cost):
                with suppress(WrongResults):
                    return product.run(marked=False)
        if too_long:
            return _by_engines(a, b, bits, low, form, entrywise)
        return tuple(_entries.sum_products(form, x, y, depth, low, each) for each in terms(left, right))

    return _accounts[device].run(_on_host.product_work(form, a.parts, b.parts, depth), on_host, on_device)
