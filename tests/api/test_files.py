import io
import math
import os
import pickle
import pkgutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from quotients import outcomes

import bigfix as bf
from bigfix._memory import _transfer

pytestmark = pytest.mark.on_both

DATA = Path(__file__).parents[1] / "data"


def contents(a):
    parts = (a.real, a.imag) if isinstance(a, bf.Complex) else (a,)
    return type(a), a.shape, a._dtype, list(map(outcomes, parts))


def as_bytes(a):
    file = io.BytesIO()
    bf.save(file, a)
    return file.getvalue()


def test_every_kind_of_array_comes_back(tmp_path):
    a = bf.array([["-0.1", 0, 4000], [1, 2, 3]], bits=96)
    marked = a * a / a
    others = bf.from_ints(-(10**99)), bf.zeros((2, 0), bits=192), bf.random(1000, bits=384)
    for array in (marked, marked > 0, (marked > 0) * -5, bf.Complex(a, marked), *others):
        bf.save(tmp_path / "a.bigfix", array)
        assert contents(bf.load(str(tmp_path / "a.bigfix"))) == contents(array)
        assert contents(pickle.loads(pickle.dumps(array))) == contents(array)
    assert os.listdir(tmp_path) == ["a.bigfix"]


def test_the_bytes_depend_on_the_values_alone():
    def made(large):
        a = bf.array([large, *range(99)], bits=96)
        return as_bytes(a * a)

    with bf.options(device="cpu", layout="padded"):
        other = made(5000)
    assert made(4000) == other


def test_version_1_opens():
    real = [[3 << 167, -1, "OVERFLOW"], ["DIVISION_BY_ZERO", "DOMAIN", -(1 << 191)]]
    a = bf.load(DATA / "version1.bigfix")
    assert (a.shape, a.bits, a.int_bits, list(map(outcomes, a))) == ((2, 3), 192, 24, real)
    same, z, counters, mask = pickle.loads((DATA / "version1.pickle").read_bytes())
    assert contents(same) == contents(a)
    assert (z.to_strings(), z.int_bits) == (["1.5-2.0j"], 48)
    assert (counters.to_numpy().tolist(), mask.to_numpy().tolist()) == ([-5, 2**63 - 1], [True, False])


GOOD = (DATA / "version1.bigfix").read_bytes()


def test_every_cut_is_refused():
    for size in range(len(GOOD)):
        with pytest.raises(ValueError, match="the file is cut off"):
            bf.load(io.BytesIO(GOOD[:size]))


def test_every_flipped_bit_is_refused():
    for bit in range(8 * len(GOOD)):
        damaged = bytearray(GOOD)
        damaged[bit // 8] ^= 1 << bit % 8
        with pytest.raises(ValueError, match=r"is corrupt|is not a bigfix|has format version|is cut off"):
            bf.load(io.BytesIO(damaged))


def written(version=1, kind=0, bits=96, length=1, body=bytes(13), int_bits=24):
    """A file by the letter of docs/reference/file-format.md."""
    header = b"\x89bigfix\n" + struct.pack("<5IQ", version, kind, bits, int_bits, 1, length)
    return b"".join(piece + struct.pack("<I", zlib.crc32(piece)) for piece in (header, body))


def test_the_documented_form():
    assert as_bytes(bf.array([-1], bits=96)) == written(body=bytes(9) + b"\xff\xff\xff\0")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (written(version=3), "has format version 3, but this bigfix reads up to 2; upgrade"),
        (written(bits=24, int_bits=0), "is corrupt: its header gives version 1"),
        (
            written(2, bits=24, int_bits=0, body=b"\1" + bytes(12)),
            "is corrupt: it has a float that does not exist",
        ),
        (written(kind=9), "is corrupt: .* kind 9"),
        (written(bits=100), "is corrupt: bits must be a multiple of 96"),
        (written(length=2**50), "is cut off"),
        (written(length=2**64 - 1), "is corrupt"),
        (written(body=bytes(12) + b"\4"), "is corrupt: it has a mark"),
        (written() + b"\r\n", "is corrupt: 2 bytes follow"),
        (pickle.dumps(print), "is not a bigfix array"),
    ],
)
def test_errors_name_the_file_and_the_cause(tmp_path, data, message):
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(ValueError, match=f"bad' {message}"):
        bf.load(tmp_path / "bad")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupt(storage):
        raise KeyboardInterrupt

    (path := tmp_path / "a").write_bytes(GOOD)
    monkeypatch.setattr(_transfer, "download", interrupt)
    with pytest.raises(KeyboardInterrupt):
        bf.save(path, bf.array([1], bits=96))
    assert (os.listdir(tmp_path), path.read_bytes()) == (["a"], GOOD)


def test_a_save_keeps_links_and_permissions(tmp_path):
    (path := tmp_path / "a").touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    bf.save(link, bf.array([1], bits=96))
    assert (link.is_symlink(), path.stat().st_mode & 0o777, bf.load(path).to_ints()) == (True, 0o600, [1])


def test_bad_arguments(tmp_path):
    a = bf.array([1], bits=96)
    with pytest.raises(FileNotFoundError, match="missing/a'"):
        bf.save(tmp_path / "missing" / "a", a)
    with pytest.raises(OSError, match="not a regular file"):
        bf.save(tmp_path, a)
    with pytest.raises(TypeError, match="takes a bigfix array, not ndarray"):
        bf.save(tmp_path / "a", np.zeros(1))


class Trickle(io.RawIOBase):
    """An unbuffered file that takes and gives five bytes at a time, and has room for `most`."""

    def __init__(self, most=math.inf):
        self.file, self.most = io.BytesIO(), most

    def write(self, data):
        return self.file.write(data[:5]) if self.file.tell() < self.most else None

    def readinto(self, buffer):
        return self.file.readinto(memoryview(buffer)[:5])


def test_short_writes_and_reads():
    a = bf.load(DATA / "version1.bigfix")
    bf.save(trickle := Trickle(), a)
    assert trickle.file.getvalue() == GOOD
    trickle.file.seek(0)
    assert contents(bf.load(trickle)) == contents(a)
    with pytest.raises(BlockingIOError, match="takes no more bytes"):
        bf.save(Trickle(most=100), a)


def test_the_names_in_released_pickles_are_found():
    names, fused = pickle.loads((DATA / "version1-names.pickle").read_bytes())
    assert len(names) > 50
    # Those pickles hold `flatten` under the name of `ravel`.
    resolved = {name: pkgutil.resolve_name(name.replace(".flatten", ".ravel")) for name in names}
    assert [name for name, found in names.items() if found is not resolved[name]] == []
    for same in fused, pickle.loads(pickle.dumps(fused)):
        assert same.run_or_inline((bf.array(3, bits=96), 5), {}).to_ints() == 15


@pytest.mark.parametrize("name", bf.__all__)
def test_every_public_name_is_pickled_by_that_name(name):
    assert pickle.dumps(getattr(bf, name), 0).startswith(f"cbigfix\n{name}\n".encode())
