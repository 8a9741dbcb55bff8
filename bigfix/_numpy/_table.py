"""Which of NumPy's functions and ufuncs bigfix has, and what stands for each.

An entry takes NumPy's arguments under NumPy's names. A call with an argument that the entry lacks is refused.
"""

import numpy as np

import bigfix.fft as fft
import bigfix.linalg as linalg
from bigfix._api import (
    _comparisons,
    _cumulative,
    _division,
    _dot,
    _float_parts,
    _functions,
    _integers,
    _internal,
    _join,
    _matrices,
    _more_functions,
    _polynomials,
    _powers,
    _products,
    _ranges,
    _reductions,
    _sorting,
    _trigonometry,
)
from bigfix._api._create import ShapeLike
from bigfix._arrays._lists import has_complex
from bigfix._arrays._shaped import Shaped, require_array
from bigfix._arrays._storing import NOT_REAL
from bigfix._memory import _storage
from bigfix._tracing import _tree
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import lift
from bigfix._tracing._operand import Pair
from bigfix._tracing._operators import Function
from bigfix._tracing._trace import active_trace
from bigfix._tracing._tree import Tree
from bigfix.linalg._spectra import roots

from . import _arranging, _calculus, _contractions, _statistics
from ._contractions import as_array
from ._moves import MOVES, on_host
from ._standard import STANDARD

Table = dict[Function, Function]


def into(out: Shaped | None, result: Shaped) -> Shaped:
    """Stores a result in `out`, if there is one. Unlike an elementwise result, it does not broadcast."""
    if out is None:
        return result
    if result.shape != out.shape:
        raise ValueError(f"the result has shape {result.shape}, but it is to be stored in shape {out.shape}")
    return _internal.positive(result, out=out)


def _logical(bitwise: Function) -> Function:
    return lambda *operands, **out: bitwise(*(np.not_equal(x, 0) for x in operands), **out)


# `ndarray * a` reaches bigfix as one of these, and has to do what `a * ndarray` does.
OPERATORS: Table = {
    np.add: _functions.add,
    np.subtract: _functions.subtract,
    np.multiply: _functions.multiply,
    np.divide: _division.divide,
    np.floor_divide: _division.floor_divide,
    np.remainder: _division.remainder,
    np.divmod: _division.divmod,
    np.power: _powers.power,
    np.left_shift: _internal.left_shift,
    np.right_shift: _internal.right_shift,
    np.bitwise_and: _internal.bitwise_and,
    np.bitwise_or: _internal.bitwise_or,
    np.bitwise_xor: _internal.bitwise_xor,
    np.equal: _internal.equal,
    np.not_equal: _internal.not_equal,
    np.less: _internal.less,
    np.less_equal: _internal.less_equal,
    np.greater: lambda x, y, **out: _internal.less(y, x, **out),
    np.greater_equal: lambda x, y, **out: _internal.less_equal(y, x, **out),
    np.matmul: lambda a, b, out=None: into(out, _dot.matmul(a, b)),
}
UFUNCS: Table = {
    **OPERATORS,
    np.positive: _internal.positive,
    np.invert: _internal.invert,
    np.square: _functions.square,
    np.negative: _functions.negative,
    np.conjugate: _functions.conjugate,
    np.absolute: _functions.absolute,
    np.sign: _functions.sign,
    np.fabs: _functions.absolute,
    np.reciprocal: lambda x, **out: _division.divide(1, x, **out),
    np.floor: _division.floor,
    np.ceil: _division.ceil,
    np.trunc: _division.trunc,
    np.rint: _division.rint,
    np.minimum: _comparisons.minimum,
    np.maximum: _comparisons.maximum,
    np.sqrt: _powers.sqrt,
    np.hypot: _powers.hypot,
    np.frexp: _float_parts.frexp,
    np.ldexp: _float_parts.ldexp,
    np.nextafter: _float_parts.nextafter,
    np.spacing: _float_parts.spacing,
    np.exp: _powers.exp,
    np.exp2: _powers.exp2,
    np.log: _powers.log,
    np.log2: _powers.log2,
    np.log10: _powers.log10,
    np.sin: _trigonometry.sin,
    np.cos: _trigonometry.cos,
    np.tan: _trigonometry.tan,
    np.arcsin: _trigonometry.arcsin,
    np.arccos: _trigonometry.arccos,
    np.arctan: _trigonometry.arctan,
    np.arctan2: _trigonometry.arctan2,
    np.sinh: _trigonometry.sinh,
    np.cosh: _trigonometry.cosh,
    np.tanh: _trigonometry.tanh,
    np.log1p: _more_functions.log1p,
    np.expm1: _more_functions.expm1,
    np.cbrt: _more_functions.cbrt,
    np.arcsinh: _more_functions.arcsinh,
    np.arccosh: _more_functions.arccosh,
    np.arctanh: _more_functions.arctanh,
    np.gcd: _integers.gcd,
    np.lcm: _integers.lcm,
    np.bitwise_count: _integers.bitwise_count,
    np.logical_and: _logical(_internal.bitwise_and),
    np.logical_or: _logical(_internal.bitwise_or),
    np.logical_xor: _logical(_internal.bitwise_xor),
    np.logical_not: _logical(_internal.invert),
    np.vecdot: lambda a, b, axis=-1, out=None: into(out, _dot.conjugate_dot(a, b, axis)),
}
REDUCTIONS: Table = {
    np.add: _reductions.sum,
    np.minimum: _reductions.min,
    np.maximum: _reductions.max,
}


def reduction(function: Function) -> Function:
    return lambda a, axis=None, *, keepdims=False, out=None: into(out, function(a, axis, keepdims=keepdims))


def _full_like(a: Tree, fill_value: Tree, shape: ShapeLike | None = None) -> Tree:
    if shape is not None:
        require_array(a, "numpy.full_like with a shape")
    if isinstance(a, Shaped):
        return _join.filled_like(a, fill_value, shape)
    if isinstance(a, Hosted):
        return a.mapped(lambda values: np.full_like(values, fill_value))
    if has_complex(fill_value) and not isinstance(a, Pair):
        raise TypeError(NOT_REAL)
    trace = active_trace.get() or _tree.leaves(a)[0].trace
    value = _internal.convert(_tree.mapped(lambda part: lift(trace, part), fill_value), a._dtype)
    return _internal.complex_from(value.real, value.imag) if isinstance(a, Pair) else value


def _array_equal(a1: Tree, a2: Tree) -> bool:
    return np.shape(as_array(a1)) == np.shape(as_array(a2)) and bool(_internal.equal(a1, a2).all())


def _clip(a: Tree, a_min: Tree = None, a_max: Tree = None, *, min: Tree = None, max: Tree = None) -> Tree:
    low, high = a_min if min is None else min, a_max if max is None else max
    raised = +a if low is None else _comparisons.maximum(a, low)
    return raised if high is None else _comparisons.minimum(raised, high)


def _padded(arrays: Tree, ndim: int) -> list[Tree]:
    return [
        a.reshape((1,) * (ndim - a.ndim) + a.shape) if a.ndim < ndim else a for a in map(as_array, arrays)
    ]


FUNCTIONS: Table = {
    np.sum: reduction(_reductions.sum),
    np.mean: reduction(_reductions.mean),
    **dict.fromkeys((np.min, np.amin), reduction(_reductions.min)),
    **dict.fromkeys((np.max, np.amax), reduction(_reductions.max)),
    np.any: reduction(lambda a, *args, **kwargs: (a != 0).any(*args, **kwargs)),
    np.all: reduction(lambda a, *args, **kwargs: (a != 0).all(*args, **kwargs)),
    np.dot: lambda a, b: _dot.dot(a, b),
    np.vdot: lambda a, b: _dot.conjugate_dot(a, b, None),
    np.outer: lambda a, b: as_array(a).reshape(-1, 1) * as_array(b).ravel(),
    np.concatenate: _join.concatenate,
    np.stack: _join.stack,
    np.vstack: lambda tup: _join.concatenate(_padded(tup, 2)),
    np.hstack: lambda tup: _join.concatenate(_padded(tup, 1), int(as_array(tup[0]).ndim > 1)),
    np.where: _comparisons.where,
    np.clip: _clip,
    **dict.fromkeys((np.round, np.around), _internal.round_to_decimals),
    np.array_equal: _array_equal,
    np.real: lambda val: val.real,
    np.imag: lambda val: val.imag,
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: np.size(_storage.skeleton(a.shape), axis),
    np.copy: lambda a: a.copy() if isinstance(a, Shaped) else +a,
    np.ravel: lambda a, order="C": a.ravel(order),
    np.reshape: lambda a, shape, order="C": a.reshape(shape, order=order),
    np.zeros_like: lambda a, shape=None: _full_like(a, False, shape),
    np.ones_like: lambda a, shape=None: _full_like(a, True, shape),
    np.full_like: _full_like,
    np.angle: _trigonometry.angle,
    np.linspace: lambda start, stop, num=50, endpoint=True: _ranges.linspace(
        start, stop, num, endpoint=endpoint
    ),
    np.meshgrid: lambda *xi, indexing="xy", sparse=False, copy=True: _join.meshgrid(
        *xi, indexing=indexing, sparse=sparse
    ),
    np.cumsum: _cumulative.cumsum,
    np.diff: _cumulative.diff,
    np.allclose: _comparisons.allclose,
    np.isclose: _comparisons.isclose,
    np.append: _join.append,
    np.diag: _matrices.diag,
    np.trace: _matrices.trace,
    np.tril: _matrices.tril,
    np.triu: _matrices.triu,
    np.polyval: _polynomials.polyval,
    np.cumprod: _products.cumprod,
    np.prod: _products.prod,
    np.argmax: _reductions.argmax,
    np.argmin: _reductions.argmin,
    np.argsort: _sorting.argsort,
    np.searchsorted: _sorting.searchsorted,
    np.sort: _sorting.sort,
    np.linalg.cholesky: linalg.cholesky,
    np.linalg.det: linalg.det,
    np.linalg.eigh: linalg.eigh,
    np.linalg.eigvalsh: linalg.eigvalsh,
    np.linalg.inv: linalg.inv,
    np.linalg.lstsq: linalg.lstsq,
    np.linalg.norm: linalg.norm,
    np.linalg.solve: linalg.solve,
    **MOVES,
}


def _copysign(x: Tree, y: Tree) -> Tree:
    x = _functions.add(x, _functions.multiply(y, 0))  # in the type that the two promote to
    return _comparisons.where((x < 0) != _internal.less(y, 0), -x, x)


def _trimmed(p: Tree) -> Tree:
    """Returns a polynomial without its leading zeros."""
    p = as_array(p).reshape(-1)
    return p[min([*np.flatnonzero(on_host(p != 0))[:1], len(p) - 1]) :]


def _rearranged(function: Function, arr: Tree, obj: Tree, axis: int | None) -> Tree:
    return _arranging.arranged(lambda a: function(a, on_host(obj), axis), arr)


# These take only long numbers. For bools and int64s, NumPy's own functions get host copies.
OF_LONG_NUMBERS: Table = {
    **{getattr(np.fft, name): getattr(fft, name) for name in fft.__all__},
    **STANDARD,
    np.tensordot: _contractions.tensordot,
    np.inner: _contractions.inner,
    np.kron: _contractions.kron,
    np.cross: _contractions.cross,
    np.einsum: _contractions.einsum,
    np.convolve: _contractions.convolve,
    np.correlate: _contractions.correlate,
    np.vander: _contractions.vander,
    np.polymul: lambda a1, a2: _contractions.convolve(_trimmed(a1), _trimmed(a2)),
    np.polyadd: lambda a1, a2: _functions.add(*_calculus.aligned(a1, a2)),
    np.polysub: lambda a1, a2: _functions.subtract(*_calculus.aligned(a1, a2)),
    np.poly: _calculus.poly,
    np.polyfit: _calculus.polyfit,
    np.roots: roots,
    np.linalg.cond: linalg.cond,
    np.linalg.eig: linalg.eig,
    np.linalg.eigvals: linalg.eigvals,
    np.linalg.matrix_power: linalg.matrix_power,
    np.linalg.matrix_rank: linalg.matrix_rank,
    np.linalg.pinv: linalg.pinv,
    np.linalg.qr: linalg.qr,
    np.linalg.slogdet: linalg.slogdet,
    np.linalg.svd: linalg.svd,
    np.linalg.svdvals: linalg.svdvals,
    np.polyder: _calculus.polyder,
    np.polyint: _calculus.polyint,
    np.interp: _calculus.interp,
    np.trapezoid: _calculus.trapezoid,
    np.gradient: _calculus.gradient,
    np.logspace: _calculus.logspace,
    np.var: _statistics.var,
    np.std: _statistics.std,
    np.average: _statistics.average,
    np.median: _statistics.median,
    np.unique: _statistics.unique,
    np.ptp: lambda a, axis=None, *, keepdims=False: (
        a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)
    ),
    np.nonzero: lambda a: np.nonzero(on_host(a != 0)),
    np.flatnonzero: lambda a: np.flatnonzero(on_host(a != 0)),
    np.argwhere: lambda a: np.argwhere(on_host(a != 0)),
    np.iscomplexobj: lambda x: has_complex(x),
    np.isrealobj: lambda x: not has_complex(x),
    np.count_nonzero: lambda a, axis=None, *, keepdims=False: np.count_nonzero(
        on_host(a != 0), axis, keepdims=keepdims
    ),
    np.pad: _arranging.pad,
    np.insert: _arranging.insert,
    np.block: _arranging.block,
    np.delete: lambda arr, obj, axis=None: _rearranged(np.delete, arr, obj, axis),
    np.take_along_axis: lambda arr, indices, axis=-1: _rearranged(np.take_along_axis, arr, indices, axis),
    np.column_stack: _arranging.joining(np.column_stack),
    np.dstack: _arranging.joining(np.dstack),
    np.empty_like: lambda prototype, shape=None: _full_like(prototype, False, shape),
    np.copysign: _copysign,
    np.signbit: lambda x: _internal.less(x, 0),
    np.isfinite: lambda x: _comparisons.isvalid(x)[()],
    np.isnan: lambda x: ~_comparisons.isvalid(x)[()],
    np.isinf: lambda x: _comparisons.isvalid(x)[()] & False,
}
# These have no array among their arguments, so NumPy sends them here only with `like=`.
CONSTRUCTORS: Table = {np.arange: _ranges.arange, np.eye: _matrices.eye}
# These also take the values inside a fused function.
ELEMENTWISE = {
    *(np.where, np.clip, np.round, np.around, np.real, np.imag, np.copy, np.isclose),
    *(np.zeros_like, np.ones_like, np.full_like, np.polyval, np.searchsorted, np.angle),
}
