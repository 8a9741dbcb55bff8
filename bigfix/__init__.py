"""NumPy-like arrays of very long fixed-point numbers on any OpenCL device, exact to the last bit."""

from ._array import Array
from ._choice import Device, devices, synchronize
from ._create import array, from_ints, from_raw, from_words, full, isvalid, linspace, ones, random, zeros
from ._functions import (
    absolute,
    add,
    divide,
    multiply,
    multiply_wide,
    negative,
    sqrt,
    square,
    subtract,
    where,
)
from ._fuse import fuse
from ._loops import fori_loop, while_loop
from ._options import options

__all__ = [
    "Array",
    "Device",
    "absolute",
    "add",
    "array",
    "devices",
    "divide",
    "fori_loop",
    "from_ints",
    "from_raw",
    "from_words",
    "full",
    "fuse",
    "isvalid",
    "linspace",
    "multiply",
    "multiply_wide",
    "negative",
    "ones",
    "options",
    "random",
    "sqrt",
    "square",
    "subtract",
    "synchronize",
    "where",
    "while_loop",
    "zeros",
]
