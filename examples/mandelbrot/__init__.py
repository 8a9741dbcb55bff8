"""Deep Mandelbrot images, made with bigfix."""

from bigfix._support import _pickling

from ._api import Rendering, colour, find, read_location, render, verify, write_location
from ._iterate._find import Minibrot
from ._iterate._verify import Verdict
from ._model._view import View

__all__ = [
    "Minibrot",
    "Rendering",
    "Verdict",
    "View",
    "colour",
    "find",
    "read_location",
    "render",
    "verify",
    "write_location",
]

_pickling.publish(__name__)
