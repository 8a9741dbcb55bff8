import mpmath
import pytest


@pytest.fixture(autouse=True)
def far_more_precise():
    with mpmath.workprec(1200):
        yield
