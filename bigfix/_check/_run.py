"""Runs the cases of `bigfix check`, one kind after another, and writes its report."""

import itertools
import platform
import textwrap
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version

import bigfix as bf
from bigfix._runtime._choice import Device, runtime
from bigfix._runtime._layout import LAYOUTS

from . import _arrays, _elementwise, _floats
from ._draw import Case
from ._elementwise import one_of

KINDS: dict[str, Callable[[Case], None]] = {
    "product": partial(one_of, _elementwise.PRODUCTS, 400_000, 1),
    "sum": partial(one_of, _elementwise.SUMS, 400_000, 0.01),
    "quotient": partial(one_of, _elementwise.QUOTIENTS, 40_000, 10),
    "move": _arrays.moves,
    "view": _arrays.views,
    "reduction": _arrays.along_an_axis,
    "sort": _arrays.sort,
    "root": partial(one_of, _elementwise.ROOTS, 40_000, 10),
    "integer function": partial(one_of, _elementwise.INTEGERS, 12_000, 30),
    "fused function": _elementwise.fused,
    "loop": _elementwise.loop,
    "modular power": _elementwise.modular_power,
    "matrix product": _arrays.matrix_product,
    "elementary function": _elementwise.elementary,
    "linear system": _arrays.linear_system,
    "complex function": _elementwise.complex_function,
    "float arithmetic": _floats.arithmetic,
    "float function": _floats.function,
    "float sum": _floats.sums,
    "primality": _elementwise.primes,
}
FIRST_REACH = 0.4  # the first case of each kind is narrow, so that a short run gets through all kinds
OTHER_LAYOUTS = 0.15  # the share of the cases that force a random layout
LISTED = 10  # the most failures that a report lists


class Run:
    """One run on a device. `on_progress` gets the current case's description and the elapsed seconds."""

    def __init__(self, device: Device, seed: int, on_progress: Callable[[str, float], None]) -> None:
        self._device, self._seed, self._on_progress = device, seed, on_progress
        self._done: Counter[str] = Counter()
        self._failures: list[str] = []
        self._results, self._started = 0, time.monotonic()

    def _announce(self, description: str) -> None:
        self._on_progress(description, time.monotonic() - self._started)

    def case(self, number: int) -> None:
        """Runs one case, which the seed and its number determine. Any exception counts as a failure."""
        kind, reach = list(KINDS)[number % len(KINDS)], FIRST_REACH if number < len(KINDS) else 1
        case = Case(f"{self._seed} {number}", self._device._hardware, reach, self._announce)
        case.note(f"case {number}: {kind}")
        if layout := case.choice(list(LAYOUTS)) * (case.random() < OTHER_LAYOUTS):
            case.note(f"{layout} layout")
        try:
            with bf.options(device=self._device, engine="device", layout=layout or None):
                KINDS[kind](case)
            failure = f"{case.wrong:,} of {case.results:,} results are wrong" * bool(case.wrong)
        except Exception as error:
            failure = textwrap.shorten(f"{type(error).__name__}: {error}", 300)
        self._done[kind] += 1
        self._results += case.results
        if failure:
            self._failures.append(f"{', '.join(case.description)}: {failure}")

    def cases_for(self, seconds: float) -> None:
        """Runs cases in order until the time is up, or until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            for number in itertools.count():
                self.case(number)
                if time.monotonic() - self._started > seconds:
                    return

    @property
    def failures(self) -> list[str]:
        dropped = runtime(self._device).dropped
        return [*self._failures, *(f"dropped the kernel for {verdict.subject}" for verdict in dropped)]

    def report(self) -> str:
        hardware, failures = self._device._hardware, self.failures
        versions = ", ".join(f"{name} {version(name)}" for name in ("bigfix", "pyopencl", "gmpy2"))
        missed = [kind for kind in KINDS if not self._done[kind]]
        lines = [
            f"{versions}, Python {platform.python_version()}, {platform.platform()}",
            f"{hardware.name}, {hardware.driver}{hardware.target and ', planned as '}{hardware.target}",
            f"Seed {self._seed}: {self._done.total():,} cases and {self._results:,} results "
            f"in {time.monotonic() - self._started:.0f} s",
            *[f"Not reached: {', '.join(missed)}"] * bool(missed),
            *(f"FAILED: {failure}" for failure in failures[:LISTED]),
            f"Failures: {len(failures)}" if failures else "No result was wrong, and no kernel was dropped.",
        ]
        return "\n".join(lines)
