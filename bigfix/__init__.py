"""NumPy-like arrays of very long numbers on any OpenCL device, exact to the last bit.

The examples in the docstrings assume `import bigfix as bf` and `import numpy as np`. An operand can be a
bigfix array, a number of any library, text such as "1/3", or nested lists of those. An element whose result
does not exist gets a mark, which spreads like a NaN and raises an error when it is read.
"""

from . import fft as fft
from . import linalg as linalg
from . import special as special
from ._api import _internal as _internal
from ._api._comparisons import allclose, clip, isclose, isvalid, maximum, minimum, where
from ._api._constants import constant
from ._api._create import array, complex_array, empty, from_ints, from_raw, full, ones, zeros
from ._api._cumulative import cumsum, diff
from ._api._division import ceil, divide, divmod, floor, floor_divide, remainder, rint, trunc
from ._api._dot import dot, matmul
from ._api._explain import explain
from ._api._files import load, save
from ._api._float_parts import frexp, ldexp, nextafter, spacing
from ._api._functions import (
    abs2,
    absolute,
    add,
    conjugate,
    multiply,
    multiply_wide,
    negative,
    sign,
    square,
    subtract,
)
from ._api._integers import bit_length, bitwise_count, gcd, invmod, is_prime, isqrt, lcm, mulmod, powmod
from ._api._join import append, concatenate, meshgrid, stack
from ._api._loops import fori_loop, while_loop
from ._api._matrices import diag, eye, trace, tril, triu
from ._api._more_functions import arccosh, arcsinh, arctanh, cbrt, expm1, log1p
from ._api._options import options
from ._api._polynomials import polyval
from ._api._powers import exp, exp2, hypot, log, log2, log10, power, sqrt
from ._api._products import cumprod, prod
from ._api._random import randint, random
from ._api._ranges import arange, linspace
from ._api._reductions import argmax, argmin, max, mean, min, sum
from ._api._sorting import argsort, searchsorted, sort
from ._api._stream import stream
from ._api._trigonometry import angle, arccos, arcsin, arctan, arctan2, cos, cosh, sin, sinh, tan, tanh
from ._api._words import from_words
from ._arrays._array import Array
from ._arrays._complex import Complex
from ._arrays._fuse import fuse
from ._numpy import _dispatch as _dispatch
from ._runtime._choice import Device, devices, synchronize
from ._support import _pickling
from .linalg._spectra import roots

__all__ = [
    "Array",
    "Complex",
    "Device",
    "abs2",
    "absolute",
    "add",
    "allclose",
    "angle",
    "append",
    "arange",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "argmax",
    "argmin",
    "argsort",
    "array",
    "bit_length",
    "bitwise_count",
    "cbrt",
    "ceil",
    "clip",
    "complex_array",
    "concatenate",
    "conjugate",
    "constant",
    "cos",
    "cosh",
    "cumprod",
    "cumsum",
    "devices",
    "diag",
    "diff",
    "divide",
    "divmod",
    "dot",
    "empty",
    "exp",
    "exp2",
    "explain",
    "expm1",
    "eye",
    "floor",
    "floor_divide",
    "fori_loop",
    "frexp",
    "from_ints",
    "from_raw",
    "from_words",
    "full",
    "fuse",
    "gcd",
    "hypot",
    "invmod",
    "is_prime",
    "isclose",
    "isqrt",
    "isvalid",
    "lcm",
    "ldexp",
    "linspace",
    "load",
    "log",
    "log1p",
    "log2",
    "log10",
    "matmul",
    "max",
    "maximum",
    "mean",
    "meshgrid",
    "min",
    "minimum",
    "mulmod",
    "multiply",
    "multiply_wide",
    "negative",
    "nextafter",
    "ones",
    "options",
    "polyval",
    "power",
    "powmod",
    "prod",
    "randint",
    "random",
    "remainder",
    "rint",
    "roots",
    "save",
    "searchsorted",
    "sign",
    "sin",
    "sinh",
    "sort",
    "spacing",
    "sqrt",
    "square",
    "stack",
    "stream",
    "subtract",
    "sum",
    "synchronize",
    "tan",
    "tanh",
    "trace",
    "tril",
    "triu",
    "trunc",
    "where",
    "while_loop",
    "zeros",
]

_pickling.publish(__name__)
