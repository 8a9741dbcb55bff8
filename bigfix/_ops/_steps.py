"""The small steps that the elementary and integer functions share: choices, signs, bits and loops."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import BOOL, INT64, Format
from bigfix._tracing._trace import Trace, Traced

from ._arithmetic import equal, masked, where
from ._scaled import (
    compare,
    length,
    low_bits,
    multiple,
    resized,
    scaled,
    shifted,
    unmarked,
    whole_bits,
    width,
)

State = tuple[Traced, ...]
Index = Traced | int  # an int64, or a number that is known when the steps are recorded


def as_traced(trace: Trace, index: Index) -> Traced:
    return trace.constant(index) if isinstance(index, int) else index


def wrapping_sum(a: Traced, b: Index) -> Traced:
    """Records the sum of two int64s, modulo 2**64."""
    return a.trace.record("int_wrapping_add", INT64, (a, as_traced(a.trace, b)))


def wrapping_product(a: Traced, b: Index) -> Traced:
    """Records the product of two int64s, modulo 2**64."""
    return a.trace.record("int_wrapping_multiply", INT64, (a, as_traced(a.trace, b)))


def own_format(a: Traced) -> Format:
    """Returns the format with the width and the exponent of `a`."""
    return narrowest_format(whole_bits(a), -a.exponent)


def chosen(condition: Traced, yes: Traced, no: Traced) -> Traced:
    """Selects `yes` or `no` by a condition, in the format of `no`, which may be wider than a public one."""
    fmt = own_format(no)
    return no.trace.record("select", fmt, (condition, resized(yes, fmt), resized(no, fmt)))


def is_negative(a: Traced) -> Traced:
    return compare(a, a.trace.constant(0))


def is_zero(a: Traced) -> Traced:
    return equal(length(a), a.trace.constant(0))


def sign_from(negative: Traced) -> Traced:
    """Records an int64 that is -1 where `negative` holds, and 1 elsewhere."""
    return where(negative, negative.trace.constant(-1), negative.trace.constant(1))


def negated_if(negative: Traced, a: Traced) -> Traced:
    """Records -a where `negative` holds, and `a` elsewhere. -a must fit the words of `a`."""
    return multiple(a, sign_from(negative))


def magnitude(a: Traced) -> Traced:
    return negated_if(is_negative(a), resized(a, narrowest_format(whole_bits(a) + 1, -a.exponent)))


def is_odd(n: Traced) -> Traced:
    return equal(low_bits(n) & 1, n.trace.constant(1))


def with_marks_of(operands: Sequence[Traced], result: Traced) -> Traced:
    """Returns the result with only the operands' marks wherever one of those is marked.

    A marked operand has no value, so any other mark that was computed from it would be an accident.
    """
    return masked(result, reduce(and_, map(unmarked, operands)))


def scaled_floor(x: Traced, bits: int) -> Traced:
    """Returns floor(x * 2**bits) as an int64, which it must fit."""
    return low_bits(resized(scaled(x, bits), integer_format(GROUP_BITS)))


def floor_bits(a: Traced, count: Index) -> Traced:
    """Records the low 64 bits of floor(a * 2**count)."""
    return low_bits(shifted(a, as_traced(a.trace, count), integer_format(GROUP_BITS)))


def power_of_two(like: Traced, exponent: int) -> Traced:
    """Returns 2**exponent as a value of the trace that `like` belongs to."""
    return scaled(like.trace.constant(1), exponent)


def looped(
    condition: Callable[..., Traced], body: Callable[..., State], state: State, rounds: int = 0
) -> State:
    """Records a while loop. Each part of the state keeps its width and its exponent.

    A loop with a known number of `rounds` never pauses between launches.
    """
    trace = state[0].trace
    values = trace.builder.open_loop(tuple(part.value for part in state), rounds)
    current = tuple(Traced(trace, v, part.type, part.exponent) for v, part in zip(values, state, strict=True))
    trace.builder.exit_unless(condition(*current).value, values)
    following = body(*current)
    assert [(width(x), x.exponent) for x in following] == [(width(x), x.exponent) for x in state]
    trace.builder.close_loop(tuple(part.value for part in following), values)
    return current


def rarely(condition: Traced, exactly: Callable[[], Traced], otherwise: Traced) -> Traced:
    """Records the bool or int64 `exactly()` where the condition holds, and runs its steps only there."""
    never = condition.trace.constant(False, BOOL)
    return looped(lambda due, _: due, lambda *_: (never, exactly()), (condition, otherwise), rounds=1)[1]


def counted(
    indices: range, body: Callable[..., State], state: State, unrolled: bool = False, pauses: bool = False
) -> State:
    """Records `for i in indices: state = body(i, *state)`. Unless it is unrolled, `i` is traced.

    Only a loop that `pauses` can be spread over several launches.
    """
    if unrolled or len(indices) <= 1:
        for index in indices:
            state = body(index, *state)
        return state
    end = indices.start + len(indices) * indices.step
    return looped(
        lambda i, *rest: i != end,
        lambda i, *rest: (i + indices.step, *body(i, *rest)),
        (state[0].trace.constant(indices.start), *state),
        0 if pauses else len(indices),
    )[1:]
