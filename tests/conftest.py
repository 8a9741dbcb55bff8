import pytest
from hypothesis import HealthCheck, settings

import bigfix as bf

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=["resident", "blocked"])
def engine(request):
    """Runs the test on each engine of the chosen device."""
    with bf.options(engine=request.param):
        yield request.param
