import numpy as np
import pytest

import bigfix as bf
from bigfix._backend._plan import Planner


@pytest.fixture
def planned(monkeypatch):
    """Lists the programs and the forms that reach the planner, to be described or to be run."""
    seen, describe = [], Planner.describe

    def note(planner, inputs, outputs, aliased):
        seen.append(([op.name for op in planner.whole.program.ops], list(inputs), list(outputs), aliased))
        return describe(planner, inputs, outputs, aliased)

    def plan(planner, inputs, outputs, aliased):
        note(planner, inputs, outputs, aliased)
        raise InterruptedError  # so that no plan is kept

    monkeypatch.setattr(Planner, "describe", note)
    monkeypatch.setattr(Planner, "plan", plan)
    return seen


@pytest.mark.parametrize(
    "call",
    [
        "bf.multiply, a, a[:, :1]",
        "bf.multiply, a, 0.75",
        "np.add, a, (1, 2, 3, 4, 5, 6, 7)",
        "bf.exp, a.T",
        "bf.fuse(lambda x, k: (x * k, x < k)), a, 0.75",
    ],
)
def test_it_describes_what_the_call_would_plan(call, planned):
    function, *args = eval(call, globals(), {"np": np, "a": bf.from_raw([range(7)] * 11, bits=288)})
    text = bf.explain(function, *args)
    with pytest.raises(InterruptedError):
        function(*args)
    assert len(planned) == 2
    assert planned[0] == planned[1]
    assert text.startswith(f"Shape {planned[0][2][0].shape} on {args[0].device.name}")
    assert ("first attempt" in text) == (function is bf.exp)


def test_it_follows_the_options_and_compiles_nothing(monkeypatch):
    a = bf.from_raw([1, 2], bits=4320)
    monkeypatch.setattr("bigfix._backend._launch.build", None)
    for engine in "blocked", "team":
        with bf.options(engine=engine):
            assert f"by the {engine} engine" in bf.explain(lambda x, *, y: x * y, a, y=a)


def test_what_is_not_an_elementwise_call_is_refused():
    a = bf.from_raw([1, 2], bits=96)
    with pytest.raises(TypeError, match=r"bigfix\.sum is not elementwise"):
        bf.explain(bf.sum, a)
    with pytest.raises(TypeError, match="takes no out="):
        bf.explain(bf.add, a, a, out=a)
    with pytest.raises(TypeError, match="inside a fused function"):
        bf.fuse(lambda x: bf.explain(bf.square, x))(a)
