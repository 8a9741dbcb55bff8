import pytest

from bigfix_mandelbrot._iterate import _perturb
from bigfix_mandelbrot._support import _opencl


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def iterated_together(monkeypatch):
    """A function that groups tiles up to so many samples, and returns the list of the groups' heights."""

    def up_to(at_once):
        heights, counts = [], _perturb.Perturber.counts
        monkeypatch.setattr(_perturb.Perturber, "at_once", at_once)
        monkeypatch.setattr(
            _perturb.Perturber,
            "counts",
            lambda self, samples, *more: heights.append(len(samples.scales)) or counts(self, samples, *more),
        )
        return heights

    return up_to


@pytest.fixture(params=["doubles", "floats"])
def either_number_type(request, monkeypatch):
    """The floats come with the portable sums of a tail, as on a GPU."""
    if request.param == "floats":
        macros = _perturb.kernel_macros
        monkeypatch.setattr(_perturb, "kernel_macros", lambda *given: macros(*given) | {"PORTABLE": True})
        monkeypatch.setattr(_opencl.runtime().hardware, "doubles", False)
