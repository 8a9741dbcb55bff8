import pytest

from bigfix_mandelbrot._iterate import _perturb
from bigfix_mandelbrot._support import _opencl


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["doubles", "floats"])
def either_number_type(request, monkeypatch):
    """The floats come with the portable sums of a tail, as on a GPU."""
    if request.param == "floats":
        macros = _perturb.kernel_macros
        monkeypatch.setattr(_perturb, "kernel_macros", lambda *given: macros(*given) | {"PORTABLE": True})
        monkeypatch.setattr(_opencl.runtime().hardware, "doubles", False)
