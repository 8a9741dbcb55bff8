import pytest

from bigfix_mandelbrot._support import _opencl


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["doubles", "floats"])
def either_number_type(request, monkeypatch):
    if request.param == "floats":
        monkeypatch.setattr(_opencl.runtime().hardware, "doubles", False)
