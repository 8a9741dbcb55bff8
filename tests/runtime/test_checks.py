"""No wrong value gets past the check of a new kernel."""

import math
import random
import time

import numpy as np
import pytest
from marking import write_marks
from miscompiling import RESIDENT, faulty_device, miscompiling
from oracle import nearest
from processes import python

import bigfix as bf
from bigfix._api import _by_residues
from bigfix._backend import _checked, _on_host
from bigfix._memory import _side, _transfer
from bigfix._numbers._marks import OUTSIDE_DOMAIN
from bigfix._runtime import _checks
from bigfix._runtime._checks import WrongResults
from bigfix._runtime._choice import runtime
from bigfix._runtime._layout import LAYOUTS

RNG = random.Random(1)
XS, YS = ([RNG.getrandbits(180) - 2**179 for _ in range(300)] for _ in range(2))
SUMS = [x + y for x, y in zip(XS, YS, strict=True)]
ADDED = "SET_R(w, sum);"  # in cl/serial/add.cl
AN_EIGHTH_WRONG = "SET_R(w, sum ^ (MASK((sum & 7) == 0) & (w == 2)));"
WRONG_FOR_NINE = "SET_R(w, sum + (MASK(x[k] == 9) & 1));"


def operands():
    return bf.from_ints(XS, bits=192), bf.from_ints(YS, bits=192)


def test_a_compiler_with_a_wrong_built_in(tmp_path):
    """All engines are wrong then, so the host answers. The second process knows without looking."""
    code = """
        import os, sys
        from bigfix._backend import _checked
        _checked._compare = None if os.environ["KNOWN"] else _checked._compare
        x = bf.from_ints([3**k for k in range(100)], bits=192)
        print(bf.bitwise_count(x).tolist() == [(3**k).bit_count() for k in range(100)])
    """
    fault = "-D_cl_popcount=_cl_clz" if bf.zeros(0, bits=96).device._hardware.pocl else "-Dpopcount=clz"
    for known in "", "yes":
        result = python(code, PYOPENCL_BUILD_OPTIONS=fault, KNOWN=known, XDG_CACHE_HOME=tmp_path)
        assert result.stdout == "True\n", result.stderr
        assert result.stderr.count("miscompiled a kernel") == 1


def test_a_fault_in_an_eighth_of_the_elements_is_caught_and_another_engine_takes_over(monkeypatch):
    monkeypatch.setattr(_on_host.OnHost, "run", None)
    with miscompiling(ADDED, AN_EIGHTH_WRONG) as device:
        a, b = operands()
        assert [(a + b).to_ints() for _ in range(2)] == [SUMS] * 2
    assert [verdict.subject for verdict in runtime(device).dropped] == [
        f"add at 192 bits, by the {name} engine" for name in ("resident", "blocked")
    ]


@pytest.mark.parametrize("has_memory", [True, False])
def test_an_operand_that_a_wrong_kernel_has_overwritten_is_restored(has_memory, monkeypatch):
    def out_of_memory(storage):
        raise MemoryError

    if not has_memory:
        monkeypatch.setattr(_checked, "clone", out_of_memory)
    with miscompiling(ADDED, AN_EIGHTH_WRONG, only_with=RESIDENT):
        a, b = operands()
        a += b
        assert a.to_ints() == SUMS


def test_sampling_goes_on_over_calls_of_one_element():
    with miscompiling(ADDED, AN_EIGHTH_WRONG, only_with=RESIDENT):
        a, b = operands()
        assert [(a[k] + b[k]).to_ints() for k in range(60)] == SUMS[:60]


def test_a_kernel_that_has_passed_is_not_checked_again(monkeypatch):
    with bf.options(device=faulty_device(ADDED, ADDED)):
        a, b = operands()
        for _ in range(8):  # in case the host is too slow to compare enough at once
            assert (a + b).to_ints() == SUMS
        monkeypatch.setattr(_checked, "Check", None)
        assert (b + a).to_ints() == bf.add(a[::-1], b[::-1]).to_ints()[::-1] == SUMS


@pytest.mark.parametrize("size", [40, 300])
def test_short_checks_of_the_same_operands_reach_the_last_ones(size, monkeypatch):
    """Each check has time for two elements, as with the widest numbers."""
    for name in "SHARE", "LEAST_SECONDS", "CHEAP_SECONDS", "LEAST_WORK":
        monkeypatch.setattr(_checks, name, 0)
    with miscompiling(ADDED, WRONG_FOR_NINE, only_with=RESIDENT):
        a = bf.from_ints([1] * (size - size % 16) + [9] * (size % 16), bits=96)
        a + a
        assert (a + a).to_ints()[-1] == 18


def test_a_loop_on_one_element_is_checked_although_its_interpreter_is_slow_to_make(monkeypatch):
    make = _on_host.interpreter
    monkeypatch.setattr(_on_host, "interpreter", lambda *arguments: time.sleep(0.3) or make(*arguments))
    with miscompiling(ADDED, "SET_R(w, sum + 1);", only_with=RESIDENT):
        tripled = bf.fuse(lambda x: bf.fori_loop(0, 2, lambda i, total: total + x, x))
        assert tripled(bf.from_ints([5])).to_ints() == [15]


def test_a_wrong_mark_is_caught():
    with miscompiling("return MASK(lost != ZERO);", "return ZERO;", only_with=RESIDENT):
        a = bf.from_ints([2**190 + x for x in XS], bits=192)
        assert bf.isvalid(a + a).tolist() == [x < 0 for x in XS]


def test_a_wrong_stage_in_a_loop_with_a_table_is_caught():
    with miscompiling(ADDED, AN_EIGHTH_WRONG):
        table, start = operands()
        total = bf.fori_loop(0, 5, lambda i, total: total + table[i], start)
        assert total.to_ints() == [y + sum(XS[:5]) for y in YS]


def test_a_busy_device_does_not_shrink_the_sample(monkeypatch):
    """Each read outlasts the check's whole budget, as it does while other processes use a GPU."""
    read = _checked.elements_of
    monkeypatch.setattr(_checks, "SHARE", 0)
    monkeypatch.setattr(_checks, "CHEAP_SECONDS", 0.02)
    monkeypatch.setattr(_checked, "elements_of", lambda *arguments: time.sleep(0.03) or read(*arguments))
    test_a_wrong_stage_in_a_loop_with_a_table_is_caught()


def test_a_busy_processor_does_not_shrink_the_sample(monkeypatch):
    """Every comparison is slow by the clock, as it is while other processes have the cores."""
    agree = _checked._agree
    monkeypatch.setattr(_checks, "SHARE", 0)
    monkeypatch.setattr(_checks, "LEAST_WORK", 1)
    monkeypatch.setattr(_checked, "_agree", lambda *arguments: time.sleep(0.004) or agree(*arguments))
    with miscompiling(ADDED, WRONG_FOR_NINE, only_with=RESIDENT):
        a = bf.from_ints(range(16), bits=96)
        assert (a + a).to_ints() == list(range(0, 32, 2))


def test_a_wide_gcd_is_checked_by_one_call_of_gmp(monkeypatch):
    monkeypatch.setattr("bigfix._ir._on_host.divsteps", None)
    with bf.options(device=faulty_device("nothing at all", "")):
        assert bf.gcd(bf.from_ints([6**700, 10**500]), 15**400).to_ints() == [3**400, 5**400]


LONG = np.arange(70_000) * 7919 % 100_003
GRID = np.array(XS, object).reshape(20, 15)


def from_many_ints():
    return bf.from_ints(XS * 40, bits=192).to_ints() == XS * 40


def finds_a_mark():
    storage = bf.zeros(_transfer.FEW_MARKS + 9, bits=96)._storage
    write_marks(storage, np.eye(1, storage.size, storage.size - 1, np.uint8) * 4)
    return [_transfer.may_have_mark(storage, mark) for mark in (4, 5)] == [True, False]


def solves():
    matrix = np.array([[4, 1, 0], [2, 9, 3], [1, 1, 7]], object)
    return (
        bf.linalg.solve(bf.from_ints(matrix), bf.from_ints(matrix @ GRID[:3])).to_ints() == GRID[:3].tolist()
    )


def along(name, values, axis):
    expected = np.array(getattr(np, name)(values, axis)).tolist()
    return lambda: getattr(bf, name)(bf.from_ints(values), axis).tolist() == expected


HAND_WRITTEN = {
    "move": ("(x) : extend", "(x) + 1 : extend", lambda: operands()[0].to_ints() == XS),
    "digits": ("waiting >>= 32", "waiting >>= 31", from_many_ints),
    "count": ("to[n] = n,", "to[n] = n & 63,", lambda: bf.arange(100).tolist() == list(range(100))),
    "find_mark": ("any |= bytes", "any = bytes", finds_a_mark),
    "long sum": ("runs + which] = sum;", "runs + which] = sum + (w == 1);", along("sum", LONG, 0)),
    "sum": ("            carry >>= 32;", "            carry = 0;", along("sum", GRID, 1)),
    "cumsum": ("column + carries[k]", "column", along("cumsum", GRID, 0)),
    "min": ("greatest ? x > y : x < y", "x > y", along("min", GRID, 1)),
    "argmax": ("n / inner % length, to[", "n % length, to[", along("argmax", GRID, 0)),
    "sort": ("(x) < (y) :", "(int)(x) < (int)(y) :", along("sort", GRID, 0)),
    "combine": ("        carry >>= 32;\n        if (a_w", "        carry = 1;\n        if (a_w", solves),
    "sum_products": ("lower = (lower >> 32) + upper", "lower = upper", solves),
    "measure": ("atomic_max(longest, length)", "atomic_max(longest, length / 2)", solves),
    "to_floating": ("form, exponent + 32)", "form, exponent + 31)", solves),
    "from_floating": ("min(at, 63)", "min(at + 1, 63)", solves),
}


@pytest.mark.parametrize("name", HAND_WRITTEN)
@pytest.mark.slow
def test_a_hand_written_kernel_is_built_again_without_optimisation(name):
    old, new, is_right = HAND_WRITTEN[name]
    with miscompiling(old, new):
        assert is_right()


def test_random_numbers_stay_the_same():
    expected = bf.random(100, bits=192, seed=2**63 + 5).to_raw()
    with miscompiling("round < 10", "round < 9"):
        assert bf.random(100, bits=192, seed=2**63 + 5).to_raw() == expected


def test_it_raises_where_no_other_kernel_is_left():
    with miscompiling("to[n] = n,", "to[n] = 1,", also_unoptimised=True):
        for _ in range(2):
            with pytest.raises(WrongResults, match=r"miscompiles count in count\.cl"):
                bf.arange(100)


@pytest.mark.parametrize("depth", [15, 900], ids=["compared", "by a smaller product"])
def test_a_matrix_product_goes_term_by_term_instead(depth, monkeypatch):
    monkeypatch.setattr(_by_residues, "_term_cost", lambda *_: math.inf)
    left, right = (np.resize(np.array(x, object), shape) for x, shape in ((XS, (9, depth)), (YS, (depth, 7))))
    with miscompiling("r->sign = SIGN(*x);", "*x += w == low + 1, r->sign = SIGN(*x);", True, "residue"):
        product = bf.from_raw(left, bits=288) @ bf.from_raw(right, bits=288)
        assert product.to_raw() == np.frompyfunc(nearest, 2, 1)(left @ right, 2**264).tolist()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_elements_are_read_without_a_kernel(layout, monkeypatch):
    monkeypatch.setattr(_side, "GAP_BYTES", 100)
    indices = [299, 0, 5, 31, 32, 33, 5, 160, 170, 255, 256]
    with bf.options(layout=layout):
        storage = operands()[0]._storage
    write_marks(storage, np.eye(1, 300, 160, np.uint8) * 3)
    assert _side.elements_of(storage, indices) == [OUTSIDE_DOMAIN if n == 160 else XS[n] for n in indices]
