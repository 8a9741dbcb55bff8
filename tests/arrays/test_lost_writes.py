import numpy as np
import pytest

import bigfix as bf


@pytest.fixture
def names():
    b = bf.array([[2, 1], [4, 3]], bits=96)
    return {"bf": bf, "np": np, "b": b, "z": bf.Complex(b, 0), "p": b[1]}


@pytest.mark.parametrize(
    "statement",
    [
        "b[0][1] = 99",
        "b[0][1] += 99",
        "b[b > 1][0] = 99",
        "b[0][p > 3] = 99",
        "b.T[0] = 99",
        "b.ravel()[int(p[0]) - 4] = 99",
        "np.transpose(b)[0] = 99",
        "b[0].sort()",
        "bf.add(p, p, out=b[0])",
        "bf.power(p, 2, out=b[0])",
        "np.add(p, p, out=b[0])",
        "np.clip(p, 0, 1, out=b[0])",
        "z[0][1] = 99",
        "z[0].real = 99",
        "z[0].real += 99",
        "z[0].imag[1] = 99",
        "(lambda: bf.add(p, p, out=b[0]))()",
    ],
)
def test_a_write_to_a_nameless_copy_warns(statement, names):
    with pytest.warns(UserWarning, match=r"b\[0, 1\] = 99") as caught:
        exec(compile(statement, "mine.py", "exec"), names)
    assert [warning.filename for warning in caught] == ["mine.py"]
    assert names["b"].tolist() == names["z"].tolist() == [[2, 1], [4, 3]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "statement",
    [
        "b[0, 1] = 99",
        "b[0] += 99; b[0, 1] = 99",
        "b[0] = b[1] * 33",
        "b = b[:1]; b[0, 1] = 99",
        "(b := b[:1])[0, 1] = 99",
        "rows = [b[:1]]; rows[0][0, 1] = 99; b = rows[0]",
        "b = b[:1]; bf.add(b * 0, 99, out=b)",
        "def changed(c):\n c[0, 1] = 99\n return c\nb = changed(b[:1])",
        "z.real[0, 1] = 99; b = z.real",
        "b = np.diag(p[1:] * 33, 1)",
        "b = np.cumprod(b[:1] * 0 + [9, 11], 1)",
    ],
)
def test_a_write_that_can_be_read_does_not(statement, names):
    exec(statement, names)
    assert names["b"][0, 1].item() == 99
