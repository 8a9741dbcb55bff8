import pickle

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
