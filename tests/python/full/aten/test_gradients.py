"""The backward operators of Core ATen."""

import pytest
import torch
import torch.nn.functional as F
from harness import check, check_dtypes, check_fails, check_views, rand

WIDE = (torch.float32, torch.float64)
ALL = [True, True, True]


@pytest.mark.parametrize(("padding", "scaled"), [(-1, False), (2, False), (0, True)])
def test_embedding(padding, scaled):
    source = f"aten.embedding_dense_backward(g, i, 6, {padding}, {scaled})"
    check_dtypes(
        source,
        lambda t: {"g": rand(3, 4, 5, dtype=t), "i": rand(3, 4, dtype=torch.int64, low=0, high=5)},
        WIDE,
    )


@pytest.mark.parametrize("shape", [(2, 3, 7, 6), (3, 7, 6)])
def test_max_pool(shape):
    x = rand(*shape)
    y, i = F.max_pool2d(x, 3, 2, 1, ceil_mode=True, return_indices=True)
    settings = "[3, 3], [2, 2], [1, 1], [1, 1], True"
    check_views(
        f"aten.max_pool2d_with_indices_backward(g, x, {settings}, i)", g=rand(*y.shape), x=x, i=i
    )


@pytest.mark.parametrize(
    "settings",
    [
        ([2, 2], [2, 2], [0, 0], False, True, None),
        ([3, 4], [2, 3], [1, 2], True, True, None),
        ([3, 4], [2, 1], [1, 1], True, False, None),
        ([3, 3], [1, 4], [1, 0], False, False, 5),
    ],
)
def test_average_pool(settings):
    x = rand(2, 3, 8, 7)
    g = rand(*F.avg_pool2d(x, *settings).shape)
    g[0, 0, 0, 0] = torch.inf
    source = f"aten.avg_pool2d_backward(g, x, {', '.join(map(str, settings))})"
    check(source, g=g, x=x)
    check_fails(source, g=g[..., 1:], x=x)


@pytest.mark.parametrize("size", [(1, 1), (3, 5), (9, 2)])
def test_adaptive_pool(size):
    check("aten._adaptive_avg_pool2d_backward(g, x)", g=rand(2, 3, *size), x=rand(2, 3, 7, 8))


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("pixels", "kernel", "stride", "padding", "dilation", "groups"),
    [
        ((9,), (3,), [1], [0], [1], 1),
        ((9, 8), (3, 2), [2, 3], [1, 0], [1, 2], 2),
        ((5, 4, 6), (1, 3, 2), [2, 1, 2], [0, 1, 1], [1, 1, 3], 1),
    ],
)
def test_convolution(transposed, pixels, kernel, stride, padding, dilation, groups):
    x = rand(3, 4, *pixels)
    w = rand(*((4, 6 // groups) if transposed else (6, 4 // groups)), *kernel)
    extra = [max(pair) - 1 if transposed else 0 for pair in zip(stride, dilation, strict=True)]
    settings = stride, padding, dilation, transposed, extra, groups
    g = rand(*torch.convolution(x, w, None, *settings).shape)
    source = f"aten.convolution_backward(g, x, w, [6], {', '.join(map(str, settings))}, {ALL})"
    check(source, g=g, x=x, w=w)


def test_group_norm():
    x, w = rand(2, 6, 3, 2), rand(6)
    _, mean, rstd = torch.native_group_norm(x, w, None, 2, 6, 6, 3, 1e-5)
    call = "aten.native_group_norm_backward(g, x, mean, rstd, {}, 2, 6, 6, 3, {})"
    source = f"{call.format('w', ALL)}, {call.format(None, [True, False, False])}[0]"
    check(source, g=rand(*x.shape), x=x, mean=mean, rstd=rstd, w=w)


def test_layer_norm():
    x, w = rand(2, 3, 4, 5), rand(4, 5)
    _, mean, rstd = torch.native_layer_norm(x, [4, 5], w, w, 1e-5)
    call = "aten.native_layer_norm_backward(g, x, [4, 5], mean, rstd, {0}, {0}, {1})"
    source = f"{call.format('w', ALL)}, {call.format(None, [True, False, False])}[0]"
    check(source, g=rand(*x.shape), x=x, mean=mean, rstd=rstd, w=w)
