import random

import pytest
import torch
from harness import (
    FLOATS,
    Program,
    check,
    check_dtypes,
    check_exported,
    check_fails,
    check_sizes,
    check_views,
    rand,
)


def draw(seed, axes):
    pick = random.Random(seed).choice
    kernel = [pick([1, 2, 3, 4]) for _ in range(axes)]
    return {
        "x": rand(
            *pick([[], [1], [2]]), pick([1, 9]), *(pick([7, 8]) for _ in range(axes))
        ).round(),
        "kernel": kernel,
        "stride": pick([[], [pick([1, 2, 3]) for _ in range(axes)]]),
        "padding": [pick(range(size // 2 + 1)) for size in kernel],
        "dilation": [pick([1, 2]) for _ in range(axes)],
        "ceil": pick([False, True]),
        "counted": pick([False, True]),
        "sizes": [pick([1, 1, 2, 3, 4, 7, 10]) for _ in range(axes)],
    }


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_pools_of_any_geometry(axes):
    source = f"""
        torch.max_pool{axes}d(x, kernel, stride, padding, dilation, ceil),
        aten.max_pool{axes}d_with_indices(x, kernel, stride, padding, dilation, ceil),
        aten.avg_pool{axes}d(x, kernel, stride, padding, ceil, counted),
        aten.adaptive_avg_pool{axes}d(x, sizes), aten.adaptive_max_pool{axes}d(x, sizes),
    """
    if axes > 1:
        source += f"""aten.avg_pool{axes}d(x, kernel, stride, padding, ceil, counted, 5),
        aten._adaptive_avg_pool{axes}d(x, sizes)"""
    program = Program(source, **draw(0, axes))
    for seed in range(12):
        program.check(**draw(seed, axes))


def test_ceil_mode_counts_the_padding_but_not_what_lies_past_it():
    x = torch.arange(1.0, 17).reshape(1, 1, 4, 4)
    source = "F.avg_pool2d(x, 3, 2, 1, True, True)"
    expected = [1.5556, 3.3333, 2, 6.3333, 11, 6, 4.5, 7.5, 4]
    assert Program(source, x=x).actual(x=x).ravel() == pytest.approx(expected, abs=1e-4)


def test_ceil_mode_keeps_a_last_partial_window():
    x = rand(1, 1, 23, 23)
    program = Program("F.max_pool2d(x, 2, 2, ceil_mode=True)", x=x)
    program.check(x=x)
    assert program.actual(x=x).shape == (1, 1, 12, 12)


EACH_KIND = """
    aten.max_pool2d_with_indices(x, 2, 1), F.avg_pool2d(x, 2, 1), F.adaptive_avg_pool2d(x, 1),
    F.adaptive_avg_pool2d(x, (2, 3)), aten.adaptive_max_pool2d(x, (2, 3)),
    aten.adaptive_max_pool2d(x, 1)
"""


def test_types_views_and_sizes():
    check_dtypes(EACH_KIND, lambda dtype: {"x": rand(2, 3, 5, 6, dtype=dtype)}, FLOATS[:2])
    check_dtypes("F.max_pool2d(x, 2)", lambda dtype: {"x": rand(2, 3, 5, 6, dtype=dtype)})
    check_dtypes("F.avg_pool2d(x, 2)", lambda dtype: {"x": rand(3, 4, 4, dtype=dtype)}, FLOATS)
    check_views(EACH_KIND, x=rand(2, 3, 5, 6))
    check_sizes(EACH_KIND, lambda n: {"x": rand(n % 3, 2, n + 1, n + 2)})


def test_nan_and_infinity():
    x = rand(1, 2, 5, 6)
    x[0, 0, 1, 1:3], x[0, 0, 4, 4], x[0, 1, :3] = torch.nan, torch.inf, -torch.inf
    check(EACH_KIND, x=x)


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("batch", [(), (2,)])
def test_unpooling(axes, batch):
    source = f"""
        y, places = aten.max_pool{axes}d_with_indices(x, 2)
        return F.max_unpool{axes}d(y, places, 2, output_size=x.shape[-{axes}:])
    """
    check(source, x=rand(*batch, 3, *[5] * axes))


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    check_exported(EACH_KIND + ", F.max_pool1d(x[0], 2)", decompose=decompose, x=rand(2, 3, 5, 6))


@pytest.mark.parametrize(
    "call",
    [
        "max_pool2d(x, 0)",
        "max_pool2d(x, 7)",
        "max_pool2d(x, 2, 1, 2)",
        "max_pool2d(x, [2, 2, 2])",
        "max_pool2d(x[0, 0], 2)",
        "avg_pool2d(x, 2, 2, 0, False, True, 0)",
        "avg_pool2d(x.int(), 2)",
        "adaptive_avg_pool2d(x, [-1, 2])",
        "adaptive_avg_pool2d(x, [2, 2, 2])",
        "adaptive_avg_pool2d(x[:, :, :0], 2)",
        "max_unpool2d(x, x.long() + 100, [6, 6])",
        "max_unpool2d(x, x.long()[:1], [6, 6])",
    ],
)
def test_bad_arguments_are_refused(call):
    check_fails(f"aten.{call}", x=rand(2, 3, 5, 6))
