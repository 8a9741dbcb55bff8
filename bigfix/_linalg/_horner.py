"""Evaluates a polynomial and its derivative at many points, for _roots.py.

The numbers are gmpy2's, at the precision of its context. The error is at most that of 4 n roundings of the
sum of the terms' magnitudes.
"""

from functools import cached_property

import gmpy2
import numpy as np

from bigfix._api._create import complex_array
from bigfix._api._join import concatenate
from bigfix._numbers._sizes import round_up
from bigfix._runtime._choice import Device
from bigfix._tracing._tree import Tree

from ._dyadic import Objects

LEAST_TERMS_FOR_KERNELS = 50_000  # for all points together
# The powers carry this factor. Those of a nearly real point would have tiny parts, whose sums go to the host.
PHASE = 1 + 1j


class Polynomial:
    """Complex coefficients, in ascending order of powers."""

    def __init__(self, coefficients: Objects, device: Device) -> None:
        self.coefficients, self._device = coefficients, device
        self._derived = np.append(coefficients[1:] * np.arange(1, len(coefficients), dtype=object), 0)
        self._block = 1 << (len(coefficients).bit_length() + 1) // 2

    def _floats(self, values: Objects) -> Tree:
        return complex_array(values, bits=gmpy2.get_context().precision, floating=True, device=self._device)

    @cached_property
    def _blocks(self) -> Tree:
        """Has a row for each block of coefficients, and then one for each block of the derivative's."""
        both = np.zeros((2, round_up(len(self._derived), self._block)), object)
        both[:, : len(self._derived)] = self.coefficients, self._derived
        table = self._floats(both.reshape(-1, self._block))
        return table if (table.imag != 0).any() else table.real

    def _by_kernels(self, z: Objects) -> Objects:
        """Gets the values of all blocks from one matrix product, and joins them by Horner's rule."""
        step = self._floats(z)
        powers = concatenate([step[None] * 0 + PHASE, step[None] * PHASE])
        while len(powers) < self._block:
            powers = concatenate([powers, powers * (step := step * step)])
        values = (self._blocks @ powers).reshape(2, -1, len(z))
        total, step = values[:, -1], step * step
        for k in reversed(range(values.shape[1] - 1)):
            total = total * step + values[:, k]
        total = total * (1 / PHASE)
        return np.asarray(np.frompyfunc(gmpy2.mpc, 2, 1)(total.real.to_mpfr(), total.imag.to_mpfr()))

    def values_and_slopes(self, z: Objects) -> Objects:
        if len(self._derived) * len(z) >= LEAST_TERMS_FOR_KERNELS:
            return self._by_kernels(z)
        return np.array([np.polyval(a[::-1], z) for a in (self.coefficients, self._derived)])
