"""Assembles OpenCL source from .cl files, and instantiates the templates among them."""

import re
from functools import cache
from importlib.resources import files

LIBRARY = "bigfix_cl"  # the package that cl/ is installed as
_INCLUDE = re.compile(r'^#include ([<"])(.+)[>"]$', re.MULTILINE)


@cache
def read(path: str, package: str = LIBRARY) -> str:
    """Returns a file's text with its includes pasted in, so that the cache key covers all that is compiled.

    An include in quotes comes from the same package, and one in angle brackets from the library's cl/.
    """
    text = files(package).joinpath(path).read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda match: read(match[2], LIBRARY if match[1] == "<" else package), text)


def defines(macros: dict[str, object]) -> str:
    return "".join(f"#define {k} {int(v) if isinstance(v, bool) else v}\n" for k, v in macros.items())


class Source:
    """An OpenCL source under construction: headers, followed by instances of templates.

    A template is a .cl file that defines a function called NAME. An instance is its text pasted under one set
    of macros, which are undefined again after it.
    """

    def __init__(self, headers: tuple[str, ...], **macros: object) -> None:
        self._parts = [defines(macros), *map(read, headers)]
        self._names: dict[tuple[object, ...], str] = {}

    def instance(self, path: str, **macros: object) -> str:
        """Adds the template's instance for these macros if it is new, and returns its function's name."""
        key = (path, *macros.items())
        if key not in self._names:
            stem = path.removesuffix(".cl").rpartition("/")[2]
            self._names[key] = f"{stem}_{len(self._names)}"
            text = defines({"NAME": self._names[key], **macros}) + read(path)
            defined = dict.fromkeys(re.findall(r"^#define (\w+)", text, flags=re.MULTILINE))
            self._parts.append(text + "".join(f"#undef {name}\n" for name in defined))
        return self._names[key]

    def text(self, *rest: str) -> str:
        return "\n".join((*self._parts, *rest))
