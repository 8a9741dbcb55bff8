"""Steps the reference orbit of any formula: in gmpy2, or by kernels/orbit_formula.cl once it proves long."""

import math
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np
from gmpy2 import mpq, mpz

from bigfix._runtime._checks import WrongResults
from bigfix._runtime._device import Runtime

from .._model._formulas import FOLDS, MIRRORS, Formula, degree_of, formula_of
from .._support import _opencl
from .._support._types import ExactPoint, Records
from ._auto_stepper import cpu_with_doubles
from ._simd_stepper import SimdStepper
from ._stepper import LOG_RADIUS, POINT, balanced_digits, log_sizes, point_of
from ._steps import applied

FEWEST_BITS = 120  # which a rotation's factor has too
DIGITS, FACTOR_DIGITS = SimdStepper.digits, 6
ZERO = mpq(0), mpq(0)
CODES = *FOLDS, *MIRRORS, "store", "sqr", "mul", "scale", "add"  # in the kernel's order
INSTRUCTION = np.dtype([("factor", "<i4", (2, FACTOR_DIGITS)), ("code", "<i4"), ("degree", "<i4")])


class FormulaState:
    """Holds c and the latest z in fixed point. As in OrbitState, steps drop low bits as the gain grows."""

    def __init__(self, formula: Formula, c: ExactPoint, bits: int, phase: int, start: ExactPoint) -> None:
        self.formula, self.phase, self.bits = formula, phase, max(bits, FEWEST_BITS)
        self.c, self.z = ([mpz(round(part * (mpz(1) << self.bits))) for part in z] for z in (c, start))
        self.first = np.array([point_of(self.z[0], self.z[1], self.bits)], POINT)
        self.log_size = log_sizes(self.first).item()
        self.log_gain = -math.inf  # so that the first step keeps every bit

    @property
    def exact_z(self) -> ExactPoint:
        return mpq(self.z[0], mpz(1) << self.bits), mpq(self.z[1], mpz(1) << self.bits)

    @property
    def escaped(self) -> bool:
        return self.log_size > LOG_RADIUS


def _factor(value: float, bits: int) -> mpz:
    return mpz(math.ldexp(value, FEWEST_BITS)) << bits - FEWEST_BITS


def in_gmp(state: FormulaState, steps: int) -> tuple[Records, Records]:
    """Takes so many steps, or fewer if the point escapes, and returns their points and their folds."""
    formula, (x, y), (cx, cy), full = state.formula, state.z, state.c, state.bits
    points, folds, zero, bits, gain, log_size = [], [], mpz(0), full, state.log_gain, state.log_size
    degrees, count, most_folds = formula.degrees, len(formula.phases), formula.folds

    def times(a: mpz, b: mpz) -> mpz:
        return a * b >> bits

    def constant(value: float) -> mpz:
        return _factor(value, bits)

    def folded(part: mpz) -> mpz:
        folds.append(point_of(part, zero, bits))
        return abs(part)

    for n in range(state.phase, state.phase + steps):
        degree = degrees[n % count]
        gain = max(0.0, gain + math.log2(degree) + (degree - 1) * log_size)
        wanted = max(FEWEST_BITS, full - int(gain))
        if wanted > bits:
            x, y, bits = x << wanted - bits, y << wanted - bits, wanted
        elif wanted < bits - 64:
            x, y, bits = x >> bits - wanted - 32, y >> bits - wanted - 32, wanted + 32
        x, y = applied(formula.phases[n % count], x, y, times, constant, folded)
        x, y = x + (cx >> full - bits), y + (cy >> full - bits)
        points.append(point := point_of(x, y, bits))
        folds += [(0.0, 0.0, 0, 0.0)] * (most_folds * len(points) - len(folds))
        log_size = 0.5 * math.log2(point[0] ** 2 + point[1] ** 2 or 1.0) + point[2]
        if log_size > LOG_RADIUS:
            break
    state.z, state.phase = [x << full - bits, y << full - bits], (state.phase + len(points)) % count
    state.log_gain, state.log_size = gain, log_size
    return np.array(points, POINT), np.array(folds, POINT).reshape(len(points), most_folds)


@lru_cache(maxsize=8)
def _program(formula: Formula) -> list[Records]:
    """Returns the kernel's instructions for each phase. Its `mul` gives four times the product."""
    phases, bits = [], DIGITS.bits * (FACTOR_DIGITS - 1)
    for phase in formula.phases:
        words: list[tuple[str, complex]] = []
        for step in phase:
            for word in step.opcodes.split():
                words += [("scale", step.turn)] if step.name == "rot" else [(word, 0)]
                words += [("scale", 0.25)] * (word == "mul")
        instructions = [
            (
                [
                    balanced_digits(_factor(part, bits), FACTOR_DIGITS, DIGITS.bits)
                    for part in (factor.real, factor.imag)
                ],
                CODES.index(word),
                degree_of(phase),
            )
            for word, factor in [*words, ("add", 0)]
        ]
        phases.append(np.array(instructions, INSTRUCTION))
    return phases


def _launch(
    device: Runtime, kernel: _opencl.Kernel, state: FormulaState, steps: int
) -> tuple[Records, Records]:
    count, most_folds, phases = DIGITS.count(state.bits), state.formula.folds, _program(state.formula)
    numbers = DIGITS.uploaded(device, state.z + state.c, state.bits)
    logs = device.upload(np.array([state.log_gain, state.log_size], np.float64), "an orbit")
    program, at = np.concatenate(phases), sum(map(len, phases[: state.phase]))
    sizes = steps * POINT.itemsize, steps * POINT.itemsize * max(most_folds, 1), 4
    points, folds, written = (device.allocate(size, "an orbit") for size in sizes)
    formula = device.upload(program, "an orbit"), len(program), at, most_folds
    kernel(1, count, state.bits, steps, *formula, numbers, logs, points, folds, written, group=1)
    taken = device.download(written, 1, np.int32).item()
    if not taken:  # the next power is too large for the kernel, so that step escapes
        return in_gmp(state, 1)
    state.log_gain, state.log_size = device.download(logs, 2, np.float64).tolist()
    state.z, state.phase = DIGITS.read_z(device, numbers, state.bits), (state.phase + taken) % len(phases)
    all_folds = device.download(folds, (taken, max(most_folds, 1)), POINT)
    return device.download(points, taken, POINT), all_folds[:, :most_folds]


def _agrees_with_gmp(device: Runtime, kernel: _opencl.Kernel) -> bool:
    """Tests the kernel on a hybrid that has every instruction."""
    formula = formula_of("absx negy store sqr mul add, absy sqr negx rot{10} add", 2)
    ours, host = (FormulaState(formula, (mpq(-1, 3), mpq(-2, 7)), 1500, 1, ZERO) for _ in range(2))
    pairs = zip(_launch(device, kernel, ours, 20), in_gmp(host, 20), strict=True)
    values = [[(x["x"] + 1j * x["y"]) * 2.0 ** x["exponent"] for x in pair] for pair in pairs]
    last = max(abs(a - b) for a, b in zip(ours.exact_z, host.exact_z, strict=True))
    return all(a.shape == b.shape and np.allclose(a, b, 1e-14, 0) for a, b in values) and last * 2**1450 < 1


def compiled(device: Runtime, state: FormulaState, steps: int) -> tuple[Records, Records]:
    """Takes 1 to `steps` steps on a CPU's device, of at most DIGITS.max_bits bits."""
    macros = DIGITS.macros | {"FACTOR_DIGITS": FACTOR_DIGITS}
    kernel = _opencl.kernels(device, "orbit_formula.cl", **macros)["step_orbit"]
    _opencl.self_test([kernel], partial(_agrees_with_gmp, device, kernel))
    return _launch(device, kernel, state, steps)


def advance(state: FormulaState, steps: int, taken: int) -> tuple[Records, Records]:
    """Takes 1 to `steps` steps in about a quarter of a second at most, for a job that has `taken` so far."""
    limbs = state.bits / 60
    worth_it = taken * (limbs**2 + 2000) > 8_000_000 and state.bits <= DIGITS.max_bits
    if worth_it and not _opencl.host_is_forced() and (device := cpu_with_doubles()):
        with suppress(WrongResults):
            return compiled(device, state, min(steps, int(5e8 / (limbs**2 + 4000))))
    return in_gmp(state, min(steps, 1 + int(2e7 / (limbs**1.5 + 1000))))
