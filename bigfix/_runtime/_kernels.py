"""Builds and launches the hand-written kernels of cl/, as opposed to those that `_backend` generates.

    kernels(runtime, "count.cl")["count"](items, buffer, pitch)

Such a kernel's first parameter is its number of work-items. More may be launched, to fill a work-group, and
those have to return. The arguments are converted to the types in the kernel's signature. The function that
launches it has to be decorated with `_checks.checked`.
"""

from contextlib import suppress
from functools import cache

from . import _checks, _compile, _source
from ._device import Call, Runtime
from ._opencl import Argument
from ._verdict import Verdict

GROUP = 128  # the default work-group size
ITEM_COST = 100  # the cost, in 24-bit limb products, of a work-item that only streams through memory


class Kernel:
    """A hand-written kernel that can be called. If it fails its check, an unoptimised build replaces it."""

    def __init__(self, runtime: Runtime, source: str, name: str, subject: str) -> None:
        self._runtime, self._source, self._name, self._subject = runtime, source, name, subject
        self._group = default_group(runtime)
        self._build(source, subject)

    def _build(self, source: str, subject: str) -> None:
        (built,) = self._runtime.build(source)
        self._current = built[self._name], self._runtime.verdict(built, self._name, subject)

    @property
    def verdict(self) -> Verdict:
        return self._current[1]

    def _replace(self) -> None:
        _checks.note_dropped(self._runtime, [self.verdict])
        with suppress(RuntimeError):  # some kernels do not build in that way
            self._build(_compile.UNOPTIMISED + self._source, f"{self._subject}, not optimised")
        if self.verdict.failed:
            hardware = self._runtime.hardware
            raise _checks.WrongResults(
                f"{hardware.driver} miscompiles {self._subject} for {hardware.name}, and bigfix has no other "
                "way to do this there; try another driver, or another device from `bigfix devices`"
            )

    def __call__(self, items: int, *arguments: Argument, group: int = 0, item_cost: int = ITEM_COST) -> None:
        """Queues `items` work-items in work-groups of `group`, where 0 means the default size."""
        if items:
            self._runtime.launch(*self.call(items, *arguments, group=group, cost=item_cost * items))

    def call(self, items: int, *arguments: Argument, group: int, cost: float) -> Call:
        """Returns the arguments of `Runtime.launch` for this kernel, without launching it."""
        opencl, verdict = self._current
        if not verdict.passed:
            if verdict.failed:
                self._replace()
                opencl, verdict = self._current
            _checks.note_launch(self._runtime, verdict, items)
        return opencl, items, group or self._group, (items, *arguments), cost


def default_group(runtime: Runtime) -> int:
    return min(GROUP, runtime.hardware.largest_group)


def source_of(path: str, package: str = _source.LIBRARY, **macros: object) -> str:
    """Returns a .cl file's text, with its includes pasted in and these macros defined before it."""
    return _source.defines(macros) + _source.read(path, package)


@cache
def kernels(
    runtime: Runtime, path: str, package: str = _source.LIBRARY, **macros: object
) -> dict[str, Kernel]:
    """Builds a .cl file with these macros, once for each runtime, and returns its kernels by name."""
    source = source_of(path, package, **macros)
    return {name: Kernel(runtime, source, name, f"{name} in {path}") for name in runtime.build(source)[0]}
