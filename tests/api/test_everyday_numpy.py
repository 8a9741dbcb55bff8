from fractions import Fraction

import gmpy2
import mpmath
import numpy as np
import pytest

import bigfix as bf

pytestmark = pytest.mark.on_host
KINDS = pytest.mark.parametrize(
    "sizes", [{"bits": 96}, {"bits": 70, "floating": True}], ids=["fixed", "floats"]
)

PRODUCTS = """
tensordot(t, m, 2); tensordot(t, m, ([2], [1])); tensordot(v, m, 0); inner(m, v); inner(v[0], v); kron(m, v)
kron([1, 2], m); cross(m, m[::-1], axis=0); cross(v[:3], [1, 2, 3]); einsum("ij,kj->ik", m, m)
einsum("ii", m[:, :3]); einsum("...j,j", t, v); einsum("ijk->k", t); einsum("ij->ji", m)
einsum("i,i", v, v); einsum("i,j->i", v, v); einsum("bij,ij,j->b", t, m, v); einsum("ij,ij->ij", m, m[:1])
einsum("ij,j", m, [1, 2, 3, 4]); einsum(",i", v[0], v); convolve(v, m[0, :2]); convolve(m[0, :2], v, "same")
convolve([1, 2, 3, 4, 5], v, "valid"); correlate(v, m[0, :2]); correlate(m[0, :2], v, "same")
correlate(v, [1, 2], "full"); polymul([0, 1, 2], v); polyadd(v, [1, 2]); polysub([1], v); polyder(v, 2)
polyder(v, 5)
"""
OTHERS = """
vander(v); vander(v, 2, True); polyint(v); polyint(v, 2, [1, 2]); interp(m, np.sort(v), v)
interp(m, [0, 0.25], v[:2], 5, 6); interp(v, v[:1], v[:1]); trapezoid(m); trapezoid(m, v)
trapezoid(m, m, axis=0); trapezoid(v, dx=0.1); gradient(m); gradient(v, 0.1)
gradient(m, np.sort(v), axis=1, edge_order=2); gradient(v[:2]); logspace(v[0], 2, 4); var(t)
std(t, (0, 2), ddof=1, keepdims=True); var(m + 1j * v, 1); average(m, 1, v); average(m); median(t)
median(t, 1, keepdims=True); ptp(m, 0); unique(np.rint(t * 4)); unique(np.rint(m * 4), True, True, True)
nonzero(np.tril(m)); count_nonzero(np.tril(m), 0); pad(m, 1); pad(v, (1, 5), "reflect")
pad(m, ((1, 0), (0, 2)), constant_values=(0.5, 7)); insert(m, 1, 5, 1); insert(v, [0, 2], v[:2])
delete(m, [0, 2], 1); block([[m, m[:, :1]], [v, 7]]); take_along_axis(m, np.argsort(m), -1)
column_stack([v, m.T]); dstack([m, m]); copysign(m, v); copysign(2, v); signbit(m); isfinite(m); isnan(m)
isinf(v[0]); empty_like(m, shape=0); log1p(v); expm1(v); cbrt(v); arcsinh(v); arccosh(v + 2); arctanh(v)
cumulative_sum(m, axis=1, include_initial=True); cumulative_prod(v, include_initial=True); cumulative_sum(v)
unique_all(np.rint(m * 4)); unique_counts(np.rint(m * 4)); unique_inverse(np.rint(m * 4))
unique_values(v[:1]); isin(m, m[1]); isin(np.rint(m * 4), [0, 1], invert=True); isin(1, v); logaddexp(m, v)
unstack(t, axis=1); linalg.cross(m.T, v[:3]); linalg.diagonal(t, offset=1); linalg.matmul(t, v)
linalg.matrix_norm(t, ord=1); linalg.matrix_transpose(t); linalg.multi_dot([m, m.T, m, v]); linalg.outer(v, v)
linalg.tensordot(t, m); linalg.trace(t); linalg.vecdot(m, v); linalg.vector_norm(t)
linalg.vector_norm(t, axis=(0, 2), ord=np.inf); fft.rfftn(t); fft.rfft2(t, (2, 5)); fft.irfftn(t * (1 + 2j))
fft.irfft2(t + 1j * m, (3, 5), norm="ortho"); fft.hfft(m + 1j * v); fft.ihfft(m, norm="ortho"); poly(v)
poly(m[:, :3]); poly(v * 1j); flatnonzero(v); argwhere(np.tril(m)); iscomplexobj(v); isrealobj(v)
"""


def calls(text):
    return text.strip().replace("\n", "; ").split("; ")


def operands(sizes):
    shapes = {"t": (2, 3, 4), "m": (3, 4), "v": (4,)}
    return {name: bf.random(shape, seed=len(shape), **sizes) - 0.5 for name, shape in shapes.items()}


def evaluated(call, arrays, convert=lambda a: a):
    return eval("np." + call, {"np": np} | {name: convert(a) for name, a in arrays.items()})


@KINDS
@pytest.mark.parametrize("call", calls(PRODUCTS))
def test_sums_of_products_are_exact_and_rounded_once(call, sizes):
    arrays = operands(sizes)
    result, exact = evaluated(call, arrays), np.asarray(evaluated(call, arrays, np.asarray))
    assert (result.shape, result.bits) == (exact.shape, sizes["bits"])
    nearest = (
        (lambda x: gmpy2.mpfr(gmpy2.mpq(x), 70))
        if result.floating
        else lambda x: Fraction(round(x * 2**72), 2**72)
    )
    assert list(map(gmpy2.mpq, result.ravel().tolist())) == [
        gmpy2.mpq(nearest(x)) for x in exact.ravel().tolist()
    ]


@KINDS
@pytest.mark.parametrize("call", calls(OTHERS))
def test_other_functions_agree_with_numpy(call, sizes):
    arrays = operands(sizes)
    results, expected = evaluated(call, arrays), evaluated(call, arrays, bf.Array.to_numpy)
    for result, wanted in (
        zip(results, expected, strict=True) if isinstance(expected, tuple) else [(results, expected)]
    ):
        assert np.shape(result) == np.shape(wanted)
        assert np.asarray(wanted).dtype.kind not in "fc" or result.bits == sizes["bits"]
        assert np.allclose(np.asarray(result, complex), wanted, 1e-12, 1e-14)


def test_formulas_of_several_steps_keep_their_last_bit_and_do_not_overflow():
    a = (bf.random(50, bits=96, seed=1) - 0.5) * 2**23
    exact = np.asarray(a)
    variance = ((exact - exact.sum() / 50) ** 2).sum() / 50
    assert np.std(a).to_raw() == gmpy2.isqrt(int(variance * 2**146)) + 1 >> 1
    assert np.trapezoid(a, dx="0.1").to_raw() == round((exact[1:] + exact[:-1]).sum() / 20 * 2**72)


def test_a_mark_counts_as_a_nan():
    a = 1 / bf.array([1, 0, 2], bits=96)
    assert (np.isnan(a).tolist(), np.isnan(np.median(a)), np.isfinite(np.convolve(a, [1])).tolist()) == (
        [False, True, False],
        True,
        [True, False, True],
    )


@KINDS
def test_a_long_convolution_is_exact_and_rounded_once(sizes):
    a, v = (bf.random(n, seed=n, **sizes) - 0.5 for n in (300, 270))
    exact = np.convolve(*(np.array([int(x * 2**72) for x in each.tolist()], object) for each in (a, v)))
    expected = [
        gmpy2.mpq(gmpy2.mpfr(x, 70)) / 2**144 if a.floating else Fraction(round(Fraction(x, 2**72)), 2**72)
        for x in exact
    ]
    assert np.convolve(a, v).tolist() == np.convolve(a * 1j, v).imag.tolist() == expected


@pytest.mark.parametrize("subscripts", ["ij,j,k", "i,j", "ij,j->k", "ij,j->ii", "i1,j", "ii,j", "ij,i"])
def test_einsum_refuses_subscripts_that_do_not_fit(subscripts):
    with pytest.raises(ValueError, match="subscript"):
        np.einsum(subscripts, bf.ones((2, 3), bits=96), bf.ones(3, bits=96))


SPECIAL = {
    bf.log1p: mpmath.log1p,
    bf.expm1: mpmath.expm1,
    bf.cbrt: lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)),
    bf.arcsinh: mpmath.asinh,
    bf.arccosh: mpmath.acosh,
    bf.arctanh: mpmath.atanh,
    bf.special.gamma: mpmath.gamma,
    bf.special.gammaln: lambda x: mpmath.loggamma(x).real,
    bf.special.erf: mpmath.erf,
    bf.special.erfc: mpmath.erfc,
}


@KINDS
@pytest.mark.parametrize("function", SPECIAL)
def test_special_functions_are_rounded_once(function, sizes):
    texts = ["0.3", "-0.7", "1e-15", "2.5", "-3.5", "7", "20000.1", "-3000000.5", "3000001.5"]
    a = bf.array(texts + ["-1e-1000000000", "123456789012.5"] * sizes.get("floating", 0), **sizes)
    for x, result in zip(a, function(a), strict=True):
        with mpmath.workprec(300):
            exact = SPECIAL[function](mpmath.mpf(x))
            if not bf.isvalid(result):
                assert (
                    exact.imag or abs(exact) >= 2**23 * (not a.floating) > 0 or abs(mpmath.mag(exact)) > 2**60
                )
            elif a.floating:
                assert mpmath.mpf(result) == mpmath.mpf(exact, prec=70)
            else:
                assert result.to_raw() == mpmath.nint(exact * 2**72)


@pytest.mark.on_both
def test_special_functions_work_in_a_fused_function_and_mark_their_poles():
    results = bf.fuse(lambda x: bf.special.gamma(x) + 1)(bf.array([5, 0, -2], bits=96))
    assert (results[0], bf.isvalid(results).tolist()) == (25, [True, False, False])
    assert bf.special.gamma(bf.array(4, bits=2, floating=True)) == 6
