"""Spares the PoCL that pip installs most of its header of built-in functions.

That header declares ten thousand overloads, and parsing it takes as long as compiling a short kernel. So its
include guard is defined in advance, and a source gets only the declarations of the functions that it names.
One that is left out by mistake is an error of the compiler, never other code.
"""

import re
from functools import cache
from importlib.resources import files

OPTION = "-D_OPENCL_H_"
_HEADER = ".libs/share/pocl/include/opencl-c.h"
_GUARD = "#ifndef _OPENCL_H_\n#define _OPENCL_H_"
_INCLUDED = '#include "opencl-c-base.h"'  # which PoCL has included already


@cache
def _lines() -> list[tuple[str, str]]:
    """Returns the header's lines, each with the name that it declares, up to any digit, or else with ""."""
    text = files("pocl_binary_distribution").joinpath(_HEADER).read_text(encoding="utf-8")
    lines = text.replace(_GUARD, "#if 1").replace(_INCLUDED, "").splitlines()
    declaration = re.compile(r"[a-z]\w* __ovld (?:__\w+ )*([a-z_]+)\w*\(.*\);$")
    return [(line, found[1] if (found := declaration.match(line)) else "") for line in lines]


def with_declarations(source: str) -> str:
    """Returns the source for a build with OPTION. Its macros may paste a prefix or digits to a name."""
    words = {"", *re.findall(r"[a-z_]+", source)}
    prefixes = tuple(word for word in words if word.endswith("_") and word.strip("_"))
    kept = {name for name in {name for _, name in _lines()} if name in words or name.startswith(prefixes)}
    return "\n".join([*(line for line, name in _lines() if name in kept), "#line 1", source])
