"""Powers of matrices, by repeated squaring in floats that carry a bound on each entry's error.

Where the bound ends up too large, as it does after cancellation, the precision doubles.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from bigfix._api._comparisons import isvalid, maximum, minimum
from bigfix._api._float_parts import ldexp
from bigfix._api._float_sums import exact_floats
from bigfix._api._join import as_arrays
from bigfix._arrays._exactly import over_denominators
from bigfix._arrays._fuse import conversion
from bigfix._arrays._lists import as_floats, format_among
from bigfix._numbers._format import with_whole_part
from bigfix._numbers._operands import Reach
from bigfix._numbers._reading_out import precise
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import Float, Precise
from bigfix._tracing import _tree
from bigfix._tracing._tree import Tree

from ._entries import refuse_width
from ._floats import scaled
from ._progress import report, shown

NAME = "bigfix.linalg.matrix_power"
BOUND = Float(32)  # the type of the bounds. Each is doubled, which more than covers its own roundings.


def _size(x: Tree) -> Tree:
    return conversion(BOUND)(abs(x.real) + abs(x.imag))


def _largest(sizes: Tree) -> Tree:
    return sizes.max((-2, -1), keepdims=True)


class _Ball(NamedTuple):
    middle: Tree
    radius: Tree

    def __matmul__(self, other: "_Ball") -> "_Ball":
        middle = self.middle @ other.middle
        spread = _size(self.middle) @ other.radius + self.radius @ (_size(other.middle) + other.radius)
        return _Ball(middle, 2 * (spread + ldexp(_size(middle), -middle.bits)))

    def is_within_an_ulp(self, fmt: Precise) -> Tree:
        """Tells it of each entry, with room for rounding. A part that is sure to be marked counts too."""
        parts = [_size(part) / 2 - self.radius for part in _tree.leaves(self.middle)]
        least = reduce(minimum, parts)
        if isinstance(fmt, Float):
            floor = ldexp(_largest(reduce(maximum, parts)), -fmt.bits)
            return ldexp(self.radius, fmt.bits + 3) <= maximum(least, floor)
        return (ldexp(self.radius, fmt.frac_bits + 3) <= 1) | (ldexp(least, -fmt.int_bits) > 1)


def _raised(base: _Ball, n: int) -> _Ball:
    result, digits = base, f"{n:b}"[1:]
    for done, digit in enumerate(digits):
        report("multiplying", done / len(digits))
        result = result @ result @ base if digit == "1" else result @ result
    return result


def power(a: Tree, n: int, int_bits: int | None, inv: Callable[[Tree], Tree]) -> Tree:
    if not (own := format_among(a)):
        raise TypeError(f"{NAME} takes an array with a precision, which bigfix.array(x, bits=...) makes")
    fmt = precise(as_floats(own)) if n < 0 else own
    fmt = fmt if int_bits is None else with_whole_part(own, int_bits)
    rounded = conversion(fmt)
    ((numerators, denominator),) = over_denominators([a], Reach.ALL)
    a = exact_floats(as_arrays([numerators], NAME)[0][0])
    if a.ndim < 2 or a.shape[-2] != a.shape[-1]:
        raise np.linalg.LinAlgError(f"{NAME} takes a square matrix or a stack of them, not shape {a.shape}")
    order, span = a.shape[-1], scaled(a)[2]
    if not (n and a.size):
        return rounded(0 * a + np.eye(order, dtype=int))
    # At this precision the numerators' powers are exact up to the order. A higher one is zero only if that
    # is.
    exact = min(abs(n), order) * (a.bits + span + order.bit_length() + 1)
    bits = max(a.bits, fmt.bits) + 2 * GROUP_BITS + 8 * n.bit_length()
    with shown(NAME):
        while True:
            refuse_width(bits)
            base = conversion(Float(bits))(a)
            base = inv(base) if n < 0 else base
            radius = ldexp(_size(base) + (n < 0) * ldexp(_largest(_size(base)), -bits), 2 - bits)
            ball = _raised(_Ball(base, radius), abs(n))
            scale = (base.real.flat[0] * 0 + denominator) ** -n
            ball = _Ball(ball.middle * scale, ball.radius * (2 * _size(scale)))
            if not isvalid(ball.radius).all():  # an exponent has left the range of floats
                return rounded(ball.middle + 0 * ball.radius)
            if (ball.is_within_an_ulp(fmt) | (bits > exact) & (_largest(_size(ball.middle)) == 0)).all():
                return rounded(ball.middle)
            bits *= 2
