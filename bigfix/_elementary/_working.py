"""The format in which an estimate is made, and the small steps that all estimates share.

An **accuracy** of p bits means an absolute error below 2**-p. The error bounds in this folder count
**units**, of which 16 p or more make 2**-p. An estimate has at most p / 4 levels, which add under 8 units
each, p / 12 terms, which add under 12, and under 64 units besides. So all its roundings come to less than a
quarter of the error that it may have. The terms that its series leave out take another half.
"""

from collections.abc import Callable
from typing import NamedTuple

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import Format
from bigfix._ops._arithmetic import equal, where
from bigfix._ops._scaled import (
    compare,
    length,
    low_bits,
    multiple,
    product_in,
    resized,
    scaled,
    shifted,
    sum_in,
    whole_bits,
    width,
)
from bigfix._tracing._trace import Traced

from ._tables import Index, as_traced

WHOLE = 12  # bits, for a value below 4 times a digit below 2**9
LEAST_ACCURACY = 64
FAR = 1 << 40  # an exponent beyond those of all formats

State = tuple[Traced, ...]


class Working(NamedTuple):
    accuracy: int
    frac_bits: int  # of a unit; the format may have more
    fmt: Format

    @classmethod
    def of(cls, accuracy: int) -> "Working":
        accuracy = max(accuracy, LEAST_ACCURACY)
        frac_bits = accuracy + accuracy.bit_length() + 4
        return cls(accuracy, frac_bits, Format(narrowest_format(WHOLE, frac_bits).bits, WHOLE))

    def times(self, a: Traced, b: Traced) -> Traced:
        return product_in(a, b, self.fmt)

    def plus(self, a: Traced, b: Traced) -> Traced:
        return sum_in(a, b, self.fmt)

    def minus(self, a: Traced, b: Traced) -> Traced:
        return sum_in(a, b, self.fmt, subtract=True)

    def shifted(self, a: Traced, count: Index) -> Traced:
        return shifted(a, as_traced(a.trace, count), self.fmt)


def own_format(a: Traced) -> Format:
    return narrowest_format(whole_bits(a), -a.exponent)


def chosen(condition: Traced, yes: Traced, no: Traced) -> Traced:
    """`where`, in the format of `no`, which may be wider than a public one."""
    fmt = own_format(no)
    return no.trace.record("select", fmt, (condition, resized(yes, fmt), resized(no, fmt)))


def is_negative(a: Traced) -> Traced:
    return compare(a, a.trace.constant(0))


def is_zero(a: Traced) -> Traced:
    return equal(length(a), a.trace.constant(0))


def sign_from(negative: Traced) -> Traced:
    """-1 or 1, as an int64."""
    return where(negative, negative.trace.constant(-1), negative.trace.constant(1))


def negated_if(negative: Traced, a: Traced) -> Traced:
    """-a must fit the words of `a`."""
    return multiple(a, sign_from(negative))


def magnitude(a: Traced) -> Traced:
    return negated_if(is_negative(a), resized(a, narrowest_format(whole_bits(a) + 1, -a.exponent)))


def size(a: Traced) -> Traced:
    """The s with 2**(s - 2) <= |a| <= 2**(s - 1), or -FAR for zero."""
    return where(is_zero(a), a.trace.constant(-FAR), length(a) + a.exponent)


def floor_bits(a: Traced, count: Index) -> Traced:
    """The low 64 bits of floor(a * 2**count)."""
    return low_bits(shifted(a, as_traced(a.trace, count), integer_format(GROUP_BITS)))


def power_of_two(like: Traced, exponent: int) -> Traced:
    return scaled(like.trace.constant(1), exponent)


def looped(condition: Callable[..., Traced], body: Callable[..., State], state: State) -> State:
    """A loop on the device. Each part of the state keeps its width and its exponent."""
    trace = state[0].trace
    values = trace.builder.open_loop(tuple(part.value for part in state))
    current = tuple(Traced(trace, v, part.type, part.exponent) for v, part in zip(values, state, strict=True))
    trace.builder.exit_unless(condition(*current).value, values)
    following = body(*current)
    assert [(width(x), x.exponent) for x in following] == [(width(x), x.exponent) for x in state]
    trace.builder.close_loop(tuple(part.value for part in following), values)
    return current


def counted(indices: range, body: Callable[..., State], state: State, most_unrolled: int) -> State:
    """`for i in indices: state = body(i, *state)`. A longer one is a loop on the device, and `i` traced."""
    if len(indices) <= most_unrolled:
        for index in indices:
            state = body(index, *state)
        return state
    end = indices.start + len(indices) * indices.step
    return looped(
        lambda i, *rest: i != end,
        lambda i, *rest: (i + indices.step, *body(i, *rest)),
        (state[0].trace.constant(indices.start), *state),
    )[1:]
