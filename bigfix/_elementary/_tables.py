"""Tables and constants, which MPFR computes on the host and each device keeps."""

import threading
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import gmpy2

from bigfix._memory import _transfer
from bigfix._memory._storage import Storage
from bigfix._numbers import _convert, _values
from bigfix._numbers._format import narrowest_format
from bigfix._numbers._types import Format
from bigfix._ops._steps import Index, as_traced
from bigfix._runtime import _options
from bigfix._runtime._choice import Device
from bigfix._runtime._layout import ROWS
from bigfix._tracing._trace import Trace, Traced

KEPT_BYTES = 256 << 20  # of all tables together; those that were used longest ago make room
HOST_GUARD = 32  # bits, so that an entry may be the product of millions of rounded factors


class Table(NamedTuple):
    """The numbers `entries(*settings)` in a format, each off by less than one unit."""

    entries: Callable[..., Iterable[Any]]  # of mpfr, at the precision of gmpy2's context
    settings: tuple[Any, ...]
    fmt: Format

    def raws(self) -> list[int]:
        with gmpy2.context(precision=self.fmt.bits + HOST_GUARD):
            values = self.entries(*self.settings)
            return [int(gmpy2.rint(gmpy2.mul_2exp(x, self.fmt.frac_bits))) for x in values]

    def storage(self, arguments: Any, device: Device) -> Storage:
        with _lock:
            known = _kept.pop((self, device), None)
            storage = _kept[self, device] = known or self._uploaded(device)
            while len(_kept) > 1 and sum(each.form.nbytes for each in _kept.values()) > KEPT_BYTES:
                del _kept[next(iter(_kept))]
        return storage

    def _uploaded(self, device: Device) -> Storage:
        """A CPU reads an entry fastest in one piece."""
        words = _convert.raw_words(_values.objects(self.raws()), self.fmt.bits)
        with _options.changed(layout=None if device.kind == "gpu" else ROWS):
            return _transfer.upload(device, words, self.fmt)

    def at(self, trace: Trace, index: Index) -> Traced:
        if self not in trace.seen:
            trace.seen[self] = self, trace.input(self.fmt, self.storage, "table")
        return trace.record("lookup", self.fmt, (trace.seen[self][1], as_traced(trace, index)))


_kept: dict[tuple[Table, Device], Storage] = {}  # in the order of their last use
_lock = threading.Lock()

_CONSTANTS: dict[str, Callable[[], Any]] = {  # all below 2
    "ln2": gmpy2.const_log2,
    "1/ln2": lambda: 1 / gmpy2.const_log2(),
    "1/ln10": lambda: 1 / gmpy2.log(10),
    "pi/4": lambda: gmpy2.const_pi() / 4,
    "4/pi": lambda: 4 / gmpy2.const_pi(),
}


def _only(name: str) -> list[Any]:
    return [_CONSTANTS[name]()]


def constant(trace: Trace, name: str, frac_bits: int, whole: int = 2) -> Traced:
    """Off by less than 2**-frac_bits, in a format with this whole part."""
    return Table(_only, (name,), Format(narrowest_format(whole, frac_bits).bits, whole)).at(trace, 0)
