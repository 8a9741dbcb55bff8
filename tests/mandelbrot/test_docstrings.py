"""Every public name documents itself in NumPy's style, with an example that runs."""

import doctest
import inspect
import re

import pytest

import bigfix_mandelbrot as mb
from bigfix_mandelbrot._api import Colours

PUBLIC = {name: getattr(mb, name) for name in mb.__all__}
PUBLIC |= {f"View.{name}": getattr(mb.View, name) for name in ("at", "zoomed")}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_run(name):
    examples = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, 0)
    results = doctest.DocTestRunner().run(examples)
    assert any(example.want for example in examples.examples)
    assert not results.failed


@pytest.mark.parametrize("name", PUBLIC)
def test_exactly_the_parameters_are_described(name):
    signature = inspect.signature(PUBLIC[name])
    sections = dict(re.findall(r"(?ms)^(\w+)\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", inspect.getdoc(PUBLIC[name])))
    entries = re.findall(
        r"(?m)^\**(\w[\w, ]*?)(?: : .*)?$", sections.get("Parameters") or sections["Attributes"]
    )
    expected = {each for each in signature.parameters if each != "self" and not each.startswith("_")}
    if name == "colour":
        expected = expected - {"colours"} | Colours.__annotations__.keys()
    assert set(", ".join(entries).split(", ")) == expected
    if inspect.isfunction(PUBLIC[name]):
        assert "Raises" in sections
        assert ("Returns" in sections) == (signature.return_annotation is not None)
