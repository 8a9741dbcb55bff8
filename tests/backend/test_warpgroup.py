"""The warpgroup engine, on a Hopper card or with its portable twin (cl/warpgroup/portable.cl)."""

from types import SimpleNamespace

import pytest
from oracle import (
    assert_same,
    check_hardest,
    check_products,
    check_unequal_widths,
    factors,
    fit,
    hardest,
    product,
)

import bigfix as bf
from bigfix._runtime import _compile
from bigfix._runtime._choice import Device, runtime
from bigfix._runtime._compile import Refused
from bigfix._runtime._device import Runtime
from bigfix._runtime._options import tuned


@pytest.fixture
def imitation(card, hardware):
    """The chosen device, with the local memory to run the engine's portable twin."""
    vars(card).update(vars(hardware), ptx=False, tensor_cores=False, units=1, warpgroup_memory=0)
    runtime(device := Device(hardware.index, card))  # which would try the real instructions
    card.warpgroup_memory = hardware.opencl.local_mem_size - 1024  # whatever BIGFIX_TARGET leaves
    with bf.options(device=device):
        yield card


@pytest.fixture
def warpgroup(request, hardware):
    if hardware.pocl:
        pytest.skip("PoCL takes many minutes over so many barriers")
    if not hardware.warpgroup_memory:
        request.getfixturevalue("imitation")
    with bf.options(engine="warpgroup"):
        yield


@pytest.mark.parametrize(("bits", "int_bits"), [(1152, 24), (6144, 312), (24_576, 24)])
def test_products(warpgroup, bits, int_bits):
    check_products(bits, int_bits, count=4)


def test_several_passes(warpgroup):
    with tuned(pass_blocks=4):
        check_products(20_544, count=2)


@pytest.mark.parametrize("bits", [6144, 6240], ids=["in fours", "by words"])
def test_factors_and_results_that_stay_in_their_rows(warpgroup, bits):
    xs, ys = factors(bits, count=2)
    with bf.options(layout="rows"), tuned(shortest_unstaged=1):
        a, b = bf.from_raw(xs, bits=bits), bf.from_raw(ys, bits=bits)
        assert_same(a * b[-2], [product(x, ys[-2], bits - 24, bits) for x in xs])
        assert_same(a * b, expected := [product(x, y, bits - 24, bits) for x, y in zip(xs, ys, strict=True)])
        assert_same(bf.multiply(a, b, out=b), expected)


def test_a_sum_after_a_square(warpgroup):
    xs, ys = hardest(6144)
    result = bf.fuse(lambda x, y: x * x - y)(bf.from_raw(xs, bits=6144), bf.from_raw(ys, bits=6144))
    squares = [product(x, x, 6120, 6144) for x in xs]
    assert_same(result, [None if z is None else fit(z - y, 6144) for z, y in zip(squares, ys, strict=True)])


def test_unequal_widths_and_odd_shifts(warpgroup):
    check_unequal_widths(20_064, 4224, count=9)


@pytest.mark.parametrize("bits", [18_432, 24_576, 32_832, 49_152, 98_304, 196_608, 262_176])
def test_full_work_groups(warpgroup, hardware, bits):
    if not hardware.warpgroup_memory and bits > 20_000:
        pytest.skip("the imitation is too slow")
    check_hardest(bits, copies=600 if hardware.warpgroup_memory else 10)


def test_a_loop(warpgroup):
    xs, ys = factors(6144, count=2)
    result = bf.fuse(lambda x, y: bf.fori_loop(0, 2, lambda i, z: z * y, x))(
        bf.from_raw(xs, bits=6144), bf.from_raw(ys, bits=6144)
    )
    assert_same(
        result, [product(product(x, y, 6120, 6144), y, 6120, 6144) for x, y in zip(xs, ys, strict=True)]
    )


@pytest.mark.parametrize("bits", [12_288, 20_064, 26_112, 32_832, 65_568, 131_136])
def test_whole_products(warpgroup, hardware, bits):
    """Their lowest blocks leave B before A ends. At the first four widths, the last have not come by then."""
    if not hardware.warpgroup_memory and bits > 20_000:
        pytest.skip("the imitation is too slow")
    xs, ys = factors(bits, count=2)
    result = bf.multiply_wide(bf.from_raw(xs, bits=bits), bf.from_raw(ys, bits=bits))
    assert_same(result, [x * y for x, y in zip(xs, ys, strict=True)])


@pytest.fixture
def refused(imitation, monkeypatch):
    """The sources for warpgroups that a driver which cannot build them has been given."""
    sources, built = [], Runtime._built

    def refuse(runtime, wanted, slow):
        if found := [source for source in wanted if "PLANE_WORDS" in source]:
            sources.extend(found)
            raise Refused("unknown target")
        return built(runtime, wanted, slow)

    monkeypatch.setattr(Runtime, "_built", refuse)
    vars(imitation).update(gpu=False)
    return sources


def test_it_gives_way_where_it_does_not_build(refused, monkeypatch):
    monkeypatch.setattr("bigfix._backend._cutoffs._relative_rate", lambda engine, hardware, size: 100)
    check_hardest(49_152)
    assert len(refused) == len(set(refused)) > 0


def test_if_it_was_asked_for_the_error_names_the_cause(refused):
    with (
        pytest.raises(ValueError, match="warpgroup engine does not build: unknown target"),
        bf.options(engine="warpgroup"),
    ):
        check_hardest(49_152)


def test_the_ptx_is_amended_or_refused():
    hidden = _compile.HIDDEN.encode()
    amended = _compile._for_sm_90a(b".target sm_90, texmode_independent\n" + hidden + b"wgmma;")
    assert amended == b".target sm_90a, texmode_independent\nwgmma;"
    for binary in b".target sm_100\n" + hidden, b".target sm_90\ntrap;", b"\x7fELF":
        with pytest.raises(RuntimeError, match="no PTX for sm_90"):
            _compile._for_sm_90a(binary)


CLEAN = "ptxas info    : Used 126 registers"
SERIALIZED = f"ptxas info    : (C7512) wgmma.mma_async instructions are serialized\n{CLEAN}"


def assembled(monkeypatch, card, reports):
    """The PTX that is kept, where the driver makes these reports."""
    reports = iter(reports)

    def from_binary(context, hardware, ptx, source):
        return SimpleNamespace(ptx=ptx, get_build_info=lambda *arguments: next(reports))

    monkeypatch.setattr(_compile, "from_binary", from_binary)
    return _compile._assembled(None, card, b".entry run(\n)\n{wgmma;}", "#define MOST_REGISTERS 128").ptx


@pytest.mark.parametrize(("failures", "limit"), [(0, b""), (1, b".maxnreg 168\n"), (2, b".maxnreg 255\n")])
def test_serialized_products_get_more_registers(monkeypatch, card, failures, limit):
    first, second = (assembled(monkeypatch, card, [SERIALIZED] * failures + [CLEAN]) for _ in range(2))
    assert first.endswith(b"\n.entry run(\n)\n" + limit + b"{wgmma;}")
    assert first != second  # or the driver would take it from its cache, with no report


@pytest.mark.parametrize(("reports", "cause"), [([SERIALIZED] * 3, "serializes"), ([""], "does not report")])
def test_products_that_may_be_serialized_are_refused(monkeypatch, card, reports, cause):
    with pytest.raises(RuntimeError, match=cause):
        assembled(monkeypatch, card, reports)
