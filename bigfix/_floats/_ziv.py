"""Correct rounding of floats by Ziv's method. A device makes one attempt, and the host does the rest."""

from collections.abc import Callable, Sequence
from itertools import islice

from bigfix._elementary._on_host import PRODUCTS
from bigfix._numbers._marks import UNDECIDED
from bigfix._numbers._types import BOOL, INT64, Dtype, Float, Kind
from bigfix._ops._arithmetic import masked
from bigfix._ops._exact import exact_sum
from bigfix._ops._float_conversion import Ratio, holding, pack, unpack
from bigfix._ops._scaled import compare, low_bits, marked, resized, scaled, shifted
from bigfix._ops._steps import is_zero, with_marks_of
from bigfix._tracing._trace import Traced
from bigfix._tracing._ziv import ziv_step

from . import _on_host
from ._on_host import OfRationals

GUARD = 128  # bits below a float's fraction, to which an attempt works

Steps = Callable[..., Traced | Sequence[Traced]]  # takes the type of the result, and a Ratio for each operand


def accuracy_of(fmt: Float) -> int:
    return fmt.frac_bits + GUARD


def working(fmt: Float) -> Float:
    """Returns the floats in which an attempt works."""
    return holding(fmt.frac_bits + 96)


def undecided_if(condition: Traced, value: Traced) -> Traced:
    """Leaves an element to the host where the condition holds. The value is an int64 or a bool."""
    return marked(value, condition, UNDECIDED)


def small_integer(x: Traced) -> Traced:
    """Converts a whole float to an int64, and leaves the element to the host from 2**31 up."""
    mantissa, exponent = unpack(x)
    return low_bits(shifted(mantissa, undecided_if(exponent > 30, exponent), INT64.as_number))


def decided(
    fmt: Float, estimate: Traced, accuracy: int, exponent: Traced | None = None, error: Traced | None = None
) -> Traced:
    """Rounds estimate * 2**exponent, unless a change of error * 2**-accuracy in the estimate would matter."""
    radius = scaled(estimate.trace.constant(1) if error is None else error, -accuracy)
    low, high = (pack(exact_sum(estimate, radius, down), exponent, fmt, wraps=True) for down in (True, False))
    zero = estimate.trace.constant(0)
    doubt = undecided_if(~compare(low, high, equal=True), zero)
    return pack(estimate, doubt if exponent is None else exponent + doubt, fmt)


def decided_float(fmt: Float, estimate: Traced, accuracy: int) -> Traced:
    """Rounds a float whose relative error is under 2**-accuracy."""
    mantissa, exponent = unpack(estimate)
    return decided(
        fmt, mantissa, accuracy - 2, exponent, masked(estimate.trace.constant(1), ~is_zero(estimate))
    )


def _results(
    steps: Steps | None,
    fmt: Float,
    dtype: Dtype,
    sizes: tuple[int, ...],
    count: int,
    retries: int,
    *floats: Traced,
) -> list[Traced]:
    trace, rest = floats[0].trace, iter(floats)
    if steps:
        results = steps(fmt, *[Ratio(*islice(rest, size)) for size in sizes])
    else:
        nothing = undecided_if(trace.constant(True, BOOL), trace.constant(0))
        results = [resized(nothing, fmt.as_raw) if dtype.kind is Kind.NUMBER else nothing] * count
    return [with_marks_of(floats, x) for x in ([results] if isinstance(results, Traced) else results)]


def record(
    steps: Steps | None,
    on_host: Sequence[OfRationals],
    fmt: Float,
    operands: tuple[Ratio, ...],
    dtype: Dtype | None = None,
) -> list[Traced]:
    """Records a result for each function `on_host`. Without `steps`, the host computes every element."""
    floats, sizes = (
        tuple(x for ratio in operands for x in ratio.floats),
        tuple(len(x.floats) for x in operands),
    )
    floats[0].trace.retries_on_host = True
    directs = [_on_host.direct(function, fmt, operands, PRODUCTS) for function in on_host]
    return ziv_step(_results, (steps, fmt, dtype or fmt, sizes, len(on_host)), floats, dtype or fmt, *directs)
