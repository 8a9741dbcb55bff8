"""Gives the operators and methods of arrays the functions that they call, which are built on those arrays.

_functions.py adds the elementwise ones.
"""

from bigfix._arrays._fuse import as_result, conversion
from bigfix._tracing._operand import FUNCTIONS

from . import _cumulative, _dot, _functions, _matrices, _numpy, _products, _reductions, _sorting


def fill() -> None:
    FUNCTIONS.update(
        convert=lambda value, dtype: conversion(dtype)(value),
        as_result=lambda value, dtype: as_result(dtype)(value),
        sum=_reductions.sum,
        mean=_reductions.mean,
        min=_reductions.min,
        max=_reductions.max,
        argmin=_reductions.argmin,
        argmax=_reductions.argmax,
        cumsum=_cumulative.cumsum,
        prod=_products.prod,
        cumprod=_products.cumprod,
        trace=_matrices.trace,
        sort=_sorting.sort,
        argsort=_sorting.argsort,
        searchsorted=_sorting.searchsorted,
        round=_functions.round_to_decimals,
        dot=_dot.dot,
        matmul=_dot.matmul,
        array_ufunc=_numpy.call_ufunc,
        array_function=_numpy.call_function,
    )
