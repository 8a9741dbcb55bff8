"""Names the types that pass between the renderer's folders."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Complexes: TypeAlias = NDArray[np.complex128]
Records: TypeAlias = NDArray[np.void]  # a structured array that mirrors a struct of the kernels
Pixels: TypeAlias = NDArray[np.uint8]  # [height, width, channel]
DeepPixels: TypeAlias = NDArray[np.uint8 | np.uint16]  # likewise, with 8 or 16 bits a channel
ExactPoint: TypeAlias = tuple[mpq, mpq]  # the real and the imaginary part
Bytes: TypeAlias = bytes | memoryview
Scalar: TypeAlias = str | int | float | bool  # a setting, as every file format can store it
Done: TypeAlias = Callable[[int], None]  # is called with the number of samples that have just been finished
