"""NumPy-like arrays of very long fixed-point numbers on any OpenCL device, exact to the last bit."""

from . import linalg as linalg
from ._api import _table
from ._api._create import (
    array,
    complex_array,
    from_ints,
    from_raw,
    from_words,
    full,
    isvalid,
    ones,
    random,
    zeros,
)
from ._api._cumulative import cumsum, diff
from ._api._dot import dot, matmul
from ._api._files import load, save
from ._api._functions import (
    abs2,
    absolute,
    add,
    allclose,
    ceil,
    clip,
    conjugate,
    divide,
    divmod,
    floor,
    floor_divide,
    isclose,
    maximum,
    minimum,
    multiply,
    multiply_wide,
    negative,
    power,
    remainder,
    rint,
    sign,
    sqrt,
    square,
    subtract,
    trunc,
    where,
)
from ._api._join import append, concatenate, meshgrid, stack
from ._api._loops import fori_loop, while_loop
from ._api._matrices import diag, eye, trace, tril, triu
from ._api._options import options
from ._api._polynomials import polyval
from ._api._products import cumprod, prod
from ._api._ranges import arange, linspace
from ._api._reductions import argmax, argmin, max, mean, min, sum
from ._api._sorting import argsort, searchsorted, sort
from ._api._stream import stream
from ._arrays._array import Array
from ._arrays._complex import Complex
from ._arrays._fuse import fuse
from ._runtime._choice import Device, devices, synchronize
from ._support import _pickling

__all__ = [
    "Array",
    "Complex",
    "Device",
    "abs2",
    "absolute",
    "add",
    "allclose",
    "append",
    "arange",
    "argmax",
    "argmin",
    "argsort",
    "array",
    "ceil",
    "clip",
    "complex_array",
    "concatenate",
    "conjugate",
    "cumprod",
    "cumsum",
    "devices",
    "diag",
    "diff",
    "divide",
    "divmod",
    "dot",
    "eye",
    "floor",
    "floor_divide",
    "fori_loop",
    "from_ints",
    "from_raw",
    "from_words",
    "full",
    "fuse",
    "isclose",
    "isvalid",
    "linspace",
    "load",
    "matmul",
    "max",
    "maximum",
    "mean",
    "meshgrid",
    "min",
    "minimum",
    "multiply",
    "multiply_wide",
    "negative",
    "ones",
    "options",
    "polyval",
    "power",
    "prod",
    "random",
    "remainder",
    "rint",
    "save",
    "searchsorted",
    "sign",
    "sort",
    "sqrt",
    "square",
    "stack",
    "stream",
    "subtract",
    "sum",
    "synchronize",
    "trace",
    "tril",
    "triu",
    "trunc",
    "where",
    "while_loop",
    "zeros",
]

_table.fill()
_pickling.publish(__name__)
