"""Runs cases in turn, and reports on them."""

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

from . import _arrays, _elementwise
from ._draw import Draw
from ._elementwise import one_of

KINDS: dict[str, Callable[[Draw], None]] = {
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
    "primality": _elementwise.primes,
}
FIRST_REACH = 0.4  # of the first case of each kind, so that a short run reaches all kinds
OTHER_LAYOUTS = 0.15  # the share of the cases that choose one
LISTED = 10  # failures


class Run:
    """`tell` gets words on the case that is under way."""

    def __init__(self, device: Device, seed: int, tell: Callable[[str], None]) -> None:
        self._device, self._seed, self._tell = device, seed, tell
        self._done: Counter[str] = Counter()
        self._failures: list[str] = []
        self._results, self._started = 0, time.monotonic()

    def case(self, number: int) -> None:
        kind, reach = list(KINDS)[number % len(KINDS)], FIRST_REACH if number < len(KINDS) else 1
        draw = Draw(f"{self._seed} {number}", self._device._hardware, reach, self._tell)
        draw.note(f"case {number}: {kind}")
        if layout := draw.choice(list(LAYOUTS)) * (draw.random() < OTHER_LAYOUTS):
            draw.note(f"{layout} layout")
        try:
            with bf.options(device=self._device, layout=layout or None):
                KINDS[kind](draw)
            failure = f"{draw.wrong:,} of {draw.results:,} results are wrong" * bool(draw.wrong)
        except Exception as error:
            failure = textwrap.shorten(f"{type(error).__name__}: {error}", 300)
        self._done[kind] += 1
        self._results += draw.results
        if failure:
            self._failures.append(f"{', '.join(draw.words)}: {failure}")

    def cases_for(self, seconds: float) -> None:
        """Ctrl-C ends them early."""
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
