from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bigfix as bf
from bigfix._numbers._decimals import formatted
from bigfix._numbers._types import Format

pytestmark = pytest.mark.on_host

FMT = Format(384, 96)
PIECES = [
    ["", "<", ">", "^", "=", "*<", "0=", "0>", "{^"],
    ["", "+", "-", " "],
    ["", "z"],
    ["", "#"],
    ["", "0"],
    ["", "1", "8", "13", "40"],
    ["", ",", "_"],
    [".0", ".1", ".2", ".5", ".30", ""],
    ["f", "e", "g", "E", "F", "G", ""],
]
FLOATS = st.sampled_from([0.0, 0.5, -2.5, 999999.5, 9.9999e-5, -1e-9, 1e16, 0.1, 100.0]) | st.builds(
    lambda n, k: n * 2.0**k, st.integers(-(2**53), 2**53), st.integers(-200, 30)
)


def raw(value):
    return int(Fraction(value) * 2**FMT.frac_bits)


@settings(max_examples=1500)
@given(FLOATS, st.tuples(*map(st.sampled_from, PIECES)).filter(lambda pieces: any(pieces[-2:])))
def test_a_value_that_a_float_holds_gives_the_same_text(value, pieces):
    spec = "".join(pieces)
    assert formatted([raw(value)], FMT, spec) == format(value, spec)


@pytest.mark.parametrize("spec", [".3f", "+.2e", ">30,.1f", "g"])
def test_complex_values(spec):
    assert format(bf.complex_array(1234.5 - 0.375j, bits=96), spec) == format(1234.5 - 0.375j, spec)


def test_all_digits_are_right():
    x, n = bf.array("2/3", bits=384), bf.from_ints([-(10**5000)])
    assert f"{x:.30f} {x:.25e} {x:.1%}" == f"0.{'6' * 29}7 6.{'6' * 24}7e-01 66.7%"
    assert (f"{x:>200}".lstrip(), f"{x}") == (x.to_strings(), repr(x))
    assert (f"{n:d}", f"{n:.1e}", f"{bf.from_ints(2**64):#x}") == (
        "-1" + "0" * 5000,
        "-1.0e+5000",
        hex(2**64),
    )
    assert f"{bf.from_ints(1234567):>12,}" == "   1,234,567"


def test_bad_specs():
    x = bf.array("0.5", bits=96)
    for spec, message in {
        "d": "not a whole",
        "s": "not a format spec",
        ".999999999f": "over the limit",
    }.items():
        with pytest.raises(ValueError, match=message):
            format(x, spec)
    with pytest.raises(TypeError, match="takes a single value"):
        format(bf.stack([x, x]), ".3f")
    with pytest.raises(ZeroDivisionError):
        format(x / 0, ".3f")
