"""Reductions, running totals, sorting and counting."""

import pytest
import torch
from harness import (
    DTYPES,
    FLOATS,
    Program,
    check,
    check_dtypes,
    check_exported,
    check_fails,
    check_in_place,
    check_out,
    check_sizes,
    check_views,
    rand,
)

import rushlight

OVER_AXES = """
    sum nansum mean nanmean amax amin any all logsumexp special_logsumexp var std var_mean std_mean
"""
REDUCTIONS = [
    *(f"{name}(a, [0, -1], keepdim=True)" for name in OVER_AXES.split()),
    *(f"{name}(a, [-1])" for name in OVER_AXES.split()),
    *(
        f"{name}(a{rest})"
        for name in ("prod", "max", "min", "argmax", "argmin", "any", "all", "median", "nanmedian")
        for rest in ("", ", 0", ", -1, True")
    ),
    *(f"{name}(a)" for name in ("sum", "mean", "amax", "aminmax", "_aminmax", "count_nonzero")),
    *(
        f"{name}(a, {rest})"
        for name in ("var", "std", "var_mean", "std_mean")
        for rest in ("False", "[0], False, True", "correction=1.5")
    ),
    *(f"linalg_vector_norm(a, {p}, [0])" for p in (0, 1, 2, 3, -1.5, "float('inf')")),
    *(f"{name}(a, {dim})" for name in ("cumsum", "cumprod", "cummax", "cummin") for dim in (0, -1)),
    *(f"quantile(a, 0.3, 0, interpolation={how!r})" for how in ("lower", "higher", "nearest")),
    "quantile(a, 0.3, -1, True, interpolation='midpoint')",
    "quantile(a, 0.6)",
    "nanquantile(a, torch.tensor([0.0, 0.4, 1.0], dtype=a.dtype), -1)",
    "quantile(a, torch.tensor([0.1, 0.4], dtype=a.dtype), None, True)",
    "sum(a, [])",
    "sum(a, dtype=torch.int32)",
    "sum(a, [0], dtype=torch.bool)",
    "mean(a, [0], dtype=torch.float64)",
    "prod(a, 0, dtype=torch.float64)",
    "cumsum(a, 0, dtype=torch.float64)",
    "argmax(a, None, True)",
    "aminmax(a, dim=0, keepdim=True)",
    "count_nonzero(a, [0])",
    "norm(a)",
    "norm(a, 1, [0], True)",
    "norm(a, 3, dtype=torch.float64)",
    "frobenius_norm(a, [0])",
    "linalg_vector_norm(a, float('-inf'), [-1], True)",
    "linalg_norm(a)",
    "linalg_norm(a, 1, [-1])",
    "dist(a, torch.ones_like(a), 3)",
    "logcumsumexp(a, 0)",
    "diff(a)",
    "diff(a, 2, 0, a, a)",
    "diff(a, 9)",
    "sort(a, stable=True)",
    "sort(a, stable=True, dim=0, descending=True)",
    "argsort(a, stable=True, dim=0)",
    "msort(a)",
    "topk(a, 1, 0)[0]",
    "topk(a, 2, -1, False)[0]",
    "kthvalue(a, 1, 0)[0]",
    "kthvalue(a, 2, -1, True)[0]",
    "mode(a, 0)[0]",
    "_unique(a, True, True)",
    "_unique2(a)",
    "_unique2(a, False, True, True)",
    "unique_consecutive(a, True, True)",
]
# PyTorch rounds the steps between to 16 bits.
HALF_TOLERANCE = 2**-5


@pytest.mark.parametrize("call", REDUCTIONS)
def test_every_type_and_shape(call):
    program = Program(f"aten.{call}", a=rand())
    for dtype in DTYPES:
        halved = dtype in (torch.float16, torch.bfloat16)
        program.check_or_fails(HALF_TOLERANCE if halved else None, a=rand(4, 2, 5, dtype=dtype))
    for shape in [(), (1,), (7,), (0, 3), (3, 0)]:
        program.check_or_fails(a=rand(*shape))


def with_holes():
    nan, inf = torch.nan, torch.inf
    return torch.tensor(
        [[1, nan, 3, nan, 2], [inf, 1, -inf, 4, 5], [-inf] * 5, [nan] * 5, [2, 7, 7, 0, 0]]
    )


@pytest.mark.parametrize(
    "source",
    [
        "a.max(1), a.min(1), a.argmax(1), a.argmin(1), a.amax(0), a.max(), a.argmin()",
        "a.sum(1), a.nansum(1), a.nanmean(1), a.any(1), a.all(1), a.count_nonzero(1)",
        "a.logsumexp(1), a.var(1), a.norm(2, 1), a.cumsum(1), a.logcumsumexp(1)",
        "a.cummax(1), a.cummin(1), a.median(1), a.nanmedian(1)[0], a.median(), a.nanmedian()",
        "a.sort(stable=True), a.sort(stable=True, descending=True), a.topk(2)[0]",
        "a.quantile(0.3, 1), a.nanquantile(0.3, 1), torch.unique_consecutive(a.flatten())",
        "aten._unique2(a, True, False, True)[2], torch.isin(a, a[0]), torch.isin(a, a[3])",
    ],
)
def test_nan_infinity_and_ties(source):
    check(source, a=with_holes())
    check(source, a=with_holes().double())


def test_places_of_distinct_elements():
    check("a.topk(3, 1), a.kthvalue(2, 0), a.sort(), a.argsort(0, True)", a=rand(4, 20))
    check("a.mode(1)", a=torch.tensor([[3, 1, 1, 3, 2], [5, 4, 3, 2, 1], [7, 7, 2, 7, 2]]))


def test_no_axes_are_reduced_for_an_empty_list():
    check("aten.any(a, torch.jit.annotate(List[int], []))", a=rand(2, 3, dtype=torch.int32))


@pytest.mark.parametrize("order", ["'fro'", "1", "-1", "float('inf')", "float('-inf')"])
def test_matrix_norms(order):
    source = f"""
        torch.linalg.matrix_norm(a, {order}), torch.linalg.matrix_norm(a, {order}, [2, 0], True),
        torch.linalg.norm(a[0], {order})
    """
    check(source, a=rand(2, 3, 4))


@pytest.mark.parametrize("order", ["'nuc'", "2"])
def test_singular_values_are_refused(order):
    program = Program(f"torch.linalg.matrix_norm(a, {order})", a=rand(2, 2))
    with pytest.raises(rushlight.UnsupportedError, match="singular values"):
        program.actual(a=rand(2, 2))


def test_renorm_and_integrals():
    source = """
        a.renorm(2, 0, 1.5), a.renorm(1, -1, 9), torch.trapezoid(a), torch.trapz(a, dx=0.5, dim=0),
        torch.trapezoid(a, x), torch.trapezoid(a, a.exp(), dim=1), torch.cumulative_trapezoid(a, x),
        torch.cumulative_trapezoid(a, dx=2, dim=1), aten._logcumsumexp(a, 1)
    """
    check(source, a=rand(2, 3, 4), x=rand(4))


@pytest.mark.parametrize("name", ["unique_dim", "unique_dim_consecutive"])
@pytest.mark.parametrize("dim", [0, 1, -1])
def test_unique_slices(name, dim):
    source = f"aten.{name}(a, {dim}, return_inverse=True, return_counts=True)"
    check(source, a=rand(9, 3, 1, dtype=torch.int32, low=0, high=2))
    check(source, a=rand(2, 9, low=0, high=2).floor())


def test_searches():
    source = """
        sorted, sorter = a.sort()
        return (
            torch.searchsorted(sorted, b), torch.searchsorted(sorted, b, right=True),
            torch.searchsorted(a, b, sorter=sorter, side="right", out_int32=True),
            torch.searchsorted(sorted[0], 0.5), torch.bucketize(b, sorted[0]),
            torch.bucketize(2, sorted[0], right=True), torch.bucketize(b, sorted[0, :0]),
            torch.isin(a, b), torch.isin(a, 2, invert=True), torch.isin(2, a), torch.isin(a, b[:0]),
        )
    """
    check_dtypes(
        source,
        lambda dtype: {"a": rand(2, 9, dtype=dtype), "b": rand(2, 5, dtype=dtype)},
        DTYPES[:-1],
    )
    check("torch.searchsorted(a, a.flip(0))", a=torch.tensor([1, 2, torch.inf, torch.nan]))


def test_counting():
    source = """
        n.bincount(), n.bincount(w, 20), n.bincount(n), n[:0].bincount(minlength=2), F.one_hot(n),
        F.one_hot(n.view(3, 4), 11), F.one_hot(n[0], 12), w.histc(5), w.histc(4, -1, 1),
        torch.ones_like(w).histc(3)
    """
    program = Program(source, n=rand(12), w=rand(12))
    for high in (10, 4):
        program.check(n=rand(12, dtype=torch.int64, low=0, high=high), w=rand(12))


@pytest.mark.parametrize(
    "source",
    [
        "a.sum([0, -2])",
        "a.sum([2])",
        "a.cumsum(-3)",
        "a.topk(4)",
        "a.topk(-1)",
        "a.kthvalue(0)",
        "a.quantile(1.5)",
        "a.quantile(0.5, interpolation='cubic')",
        "a.diff(-1)",
        "a.histc(0)",
        "a.histc(3, 2, 1)",
        "a.renorm(0, 0, 1)",
        "torch.linalg.matrix_norm(a, 3)",
        "torch.linalg.matrix_norm(a, 1, [0])",
        "torch.searchsorted(a, a.t())",
        "torch.searchsorted(a, a, sorter=a.argsort()[:, 1:])",
        "torch.bucketize(a, a)",
        "(a[0].abs().long() - 9).bincount()",
        "F.one_hot(a.abs().long() + 3, 3)",
        "F.one_hot(a)",
    ],
)
def test_what_pytorch_refuses_is_refused(source):
    assert isinstance(check_fails(source, a=rand(2, 3)), rushlight.BadInputError)


MIXTURE = """
    a.sum(1), a.mean([0, 2], True), a.max(1), a.var(1, False), a.std(), a.norm(2, 1), a.cumsum(1),
    a.logsumexp(1), a.sort(1), a.argmin(), a.topk(1, 1), (a > 0).any(1), a.prod(1), a.amin(2)
"""


def test_views():
    check_views(f"{MIXTURE}, a.median(1), a.cummax(1), a.mode(1)[0]", a=rand(2, 5, 4))


def test_one_model_serves_every_size():
    source = f"{MIXTURE}, a.median(1), a.cummin(1), a.quantile(0.3, 1), a.diff(1, 1)"
    check_sizes(source, lambda n: {"a": rand(2, n, 4)})
    check_sizes("aten._unique2(a, True, True, True)", lambda n: {"a": rand(n, dtype=torch.int8)})


def test_an_empty_axis_fails_a_model_that_has_seen_other_sizes():
    program = Program("a.amax(1)", a=rand(2, 3))
    for size in (3, 4, 5):
        program.check(a=rand(2, size))
    program.check_fails(a=rand(2, 0))


def test_in_place_and_out_forms():
    check_in_place("a[1:].cumsum_(1)", a=rand(3, 4))
    check_out("torch.sum(a, [0])", a=rand(3, 4))


def test_long_sums_of_half_types_lose_nothing():
    check_dtypes(
        "a.sum(), a.mean(), a.cumsum(0)", lambda t: {"a": torch.ones(5000, dtype=t)}, FLOATS
    )


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    check_exported(MIXTURE, decompose=decompose, a=rand(2, 5, 4))
