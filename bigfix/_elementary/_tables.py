"""Lookup tables and constants for the elementary functions.

MPFR computes a table on the host when a program first needs it on some device. The uploaded copy stays in a
cache, since a wide table takes far longer to compute than a call does.
"""

import threading
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

import gmpy2
from gmpy2 import mpfr

from bigfix._memory._storage import Memory, Storage, form_of
from bigfix._numbers import _convert, _values
from bigfix._numbers._format import narrowest_format
from bigfix._numbers._types import Format
from bigfix._ops._steps import Index, as_traced
from bigfix._runtime._choice import Device
from bigfix._runtime._layout import ROWS, automatic_layout
from bigfix._tracing._trace import Arguments, Trace, Traced

KEPT_BYTES = 256 << 20  # for all tables together; the least recently used are evicted
HOST_GUARD = 32  # bits, so that an entry may be the product of millions of rounded factors


class Table(NamedTuple):
    """Describes the table of the numbers `entries(*settings)`, each within one ulp of the format `fmt`.

    It holds no data, so that it can be the key of the cache.
    """

    entries: Callable[..., Iterable[mpfr]]  # at the precision of gmpy2's context
    settings: tuple[Hashable, ...]
    fmt: Format

    def raws(self) -> list[int]:
        """Computes the entries, as integers in units of the format's ulp."""
        with gmpy2.context(precision=self.fmt.bits + HOST_GUARD):
            values = self.entries(*self.settings)
            return [int(gmpy2.rint(gmpy2.mul_2exp(x, self.fmt.frac_bits))) for x in values]

    def storage(self, arguments: Arguments, device: Device) -> Storage:
        """Returns the table's copy on a device. A program calls this for its input at each launch."""
        with _lock:
            known = _kept.pop((self, device), None)
            storage = _kept[self, device] = known or self._uploaded(device)
            while len(_kept) > 1 and sum(each.form.nbytes for each in _kept.values()) > KEPT_BYTES:
                del _kept[next(iter(_kept))]
        return storage

    def _uploaded(self, device: Device) -> Storage:
        """Computes and uploads the table. A CPU reads an entry fastest with its words side by side."""
        words = _convert.raw_words(_values.objects(self.raws()), self.fmt.bits)
        form = form_of(device, words.shape[:-1], self.fmt, automatic_layout if device.kind == "gpu" else ROWS)
        (memory := Memory(form, None, None)).write(words, None)
        return Storage(form, memory)

    def at(self, trace: Trace, index: Index) -> Traced:
        """Records a lookup. The first one in a trace makes the table an input of the program."""
        if self not in trace.seen:
            trace.seen[self] = self, trace.input(self.fmt, self.storage, "table")
        return trace.record("lookup", self.fmt, (trace.seen[self][1], as_traced(trace, index)))


_kept: dict[tuple[Table, Device], Storage] = {}  # in the order of their last use
_lock = threading.Lock()

_CONSTANTS: dict[str, Callable[[], mpfr]] = {  # all below 2
    "ln2": gmpy2.const_log2,
    "1/ln2": lambda: 1 / gmpy2.const_log2(),
    "1/ln10": lambda: 1 / gmpy2.log(10),
    "pi/4": lambda: gmpy2.const_pi() / 4,
    "4/pi": lambda: 4 / gmpy2.const_pi(),
}


def _constant_entry(name: str) -> list[mpfr]:
    return [_CONSTANTS[name]()]


def constant(trace: Trace, name: str, frac_bits: int, whole: int = 2) -> Traced:
    """Records the load of a named constant, to within 2**-frac_bits and with `whole` integer bits."""
    return Table(_constant_entry, (name,), Format(narrowest_format(whole, frac_bits).bits, whole)).at(
        trace, 0
    )
