import pickle

import pytest

from bigfix._numbers._types import BOOL, FILE_CODES, INT64, ComplexFormat, Format, promote


def test_promotion_looks_at_every_operand():
    narrow, long, large = Format(96, 24), Format(384, 24), Format(96, 96)
    assert promote(narrow, long, narrow) is long
    assert promote(BOOL, INT64, BOOL) is INT64
    assert promote(INT64, ComplexFormat(large), long) is ComplexFormat(Format(480, 96))


def test_a_type_is_one_object_and_comes_back_from_its_fields_in_a_file():
    for kind in BOOL, INT64, Format(192, 48), ComplexFormat(Format(192, 48)):
        assert FILE_CODES[kind.file_code].from_file_sizes(*kind.file_sizes) is kind
        assert pickle.loads(pickle.dumps(kind)) is kind


def test_each_type_says_what_it_holds():
    types = BOOL, INT64, Format(96, 96), Format(96, 24)
    assert [t.host_dtype for t in types] == ["bool", "int64", None, None]
    assert [t.has_precision for t in types] == [False, False, True, True]
    assert [t.holds_only_integers for t in types] == [True, True, True, False]
    assert [t.of_sums for t in types] == [INT64, INT64, *types[2:]]
    assert [t.in_repr for t in types[1:3]] == ["dtype=int64", "bits=96, int_bits=96"]
    assert types[3].of_fractions("a root") is types[3]
    for each in types[:3]:
        with pytest.raises(TypeError, match="a root"):
            each.of_fractions("a root")
