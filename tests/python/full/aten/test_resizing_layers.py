import itertools
import random

import pytest
import torch
from harness import (
    FLOATS,
    Program,
    assert_same,
    check,
    check_dtypes,
    check_exported,
    check_fails,
    check_sizes,
    check_views,
    rand,
)

OPERATORS = {
    "upsample_nearest1d": 1,
    "upsample_nearest2d": 2,
    "upsample_nearest3d": 3,
    "_upsample_nearest_exact1d": 1,
    "_upsample_nearest_exact2d": 2,
    "_upsample_nearest_exact3d": 3,
    "upsample_linear1d": 1,
    "upsample_bilinear2d": 2,
    "upsample_trilinear3d": 3,
    "upsample_bicubic2d": 2,
    "_upsample_bilinear2d_aa": 2,
    "_upsample_bicubic2d_aa": 2,
    "_upsample_lanczos2d_aa": 2,
}
SCALES = [0.3, 0.5, 2 / 3, 1.0, 1.05, 1.1, 1.5, 1.7, 2.0, 2.05, 3.0]


def draw(seed, axes, dtypes):
    pick = random.Random(seed).choice
    sides = [4, 5, 7, 10] + [26, 70] * (axes < 3)
    shape = (pick([1, 2]), pick([1, 3, 5]), *(pick(sides) for _ in range(axes)))
    dtype = dtypes[seed % len(dtypes)]
    return {
        "x": rand(*shape, dtype=dtype, high=256),
        "sizes": [pick([1, *sides]) for _ in range(axes - 1)] + [pick([2, *sides])],
        "scales": [pick(SCALES) for _ in range(axes)],
        "aligned": pick([False, True]),
        "channels_last": axes > 1 and pick([False, True]),
    }


@pytest.mark.parametrize(("name", "axes"), OPERATORS.items())
def test_resizing_by_sizes_by_scales_and_by_both(name, axes):
    aligned = "" if "nearest" in name else "aligned,"
    source = f"""
        if channels_last:
            x = x.contiguous(memory_format={axes})
        scaled = aten.{name}(x, None, {aligned} scales)
        both = aten.{name}(
            x, scaled.shape[2:], {aligned} {", ".join(f"scales[{i}]" for i in range(axes))})
        return scaled, both, aten.{name}(x, sizes, {aligned})
    """
    dtypes = [torch.float32, torch.float64, torch.uint8][: 3 if axes == 2 or not aligned else 2]
    program = Program(source, **draw(0, axes, dtypes))
    for seed in range(12):
        program.check(**draw(seed, axes, dtypes))


def test_antialiasing_to_one_column_is_the_transpose_of_that_to_one_row():
    """PyTorch's own answer for one column repeats the weights of the first row."""
    x = rand(1, 2, 10, 4)
    program = Program("aten._upsample_bilinear2d_aa(x, [4, 1], False)", x=x)
    assert_same(program.actual(x=x), torch.ops.aten._upsample_bilinear2d_aa(x.mT, [1, 4], False).mT)


def test_nearest_coordinates_are_rounded_as_in_pytorch():
    x = torch.arange(26.0).reshape(1, 1, 26)
    assert Program("F.interpolate(x, 64)", x=x).actual(x=x)[0, 0, 32] == 13


EACH_KIND = """
    F.interpolate(x, scale_factor=2.0), F.interpolate(x, x.shape[1:3], mode='bilinear'),
    F.interpolate(x, scale_factor=1.5, mode='bicubic', align_corners=True),
    F.interpolate(x, [2, 3], mode='bilinear', antialias=True), F.interpolate(x, 3, mode='area')
"""


def test_views_sizes_and_half_types():
    check_views(EACH_KIND, x=rand(2, 3, 5, 6))
    check_sizes(EACH_KIND, lambda n: {"x": rand(n % 3, 3, n, n + 1)})
    source = "F.interpolate(x, scale_factor=2.0, mode='bilinear'), F.interpolate(x, 3)"
    check_dtypes(source, lambda dtype: {"x": rand(1, 2, 4, 4, dtype=dtype)}, FLOATS)


def test_the_operators_of_old_scripted_files():
    source = """
        aten.__interpolate(x, None, 1.7),
        aten.__interpolate(x, None, [1.7, 0.6], 'bilinear', False),
        aten.__interpolate(x, None, 1.7, 'bicubic', False, False), aten.__interpolate(x, 4, 1.0),
        aten.__interpolate(x, None, 0.7, 'area'),
        aten.__interpolate(x[0], [9], 1.0, 'linear', True),
        aten.__upsample(x, None, 2, 'bilinear', False), aten.__upsample_nearest(x, [3, 8]),
        aten.__upsample_bilinear(x, 7), aten.__upsample_bilinear(x, None, [2, 3])
    """
    check(source, x=rand(2, 3, 5, 6))


@pytest.mark.parametrize("dtype", FLOATS[:2])
def test_grid_sampling(dtype):
    flat = {"x": rand(2, 3, 5, 6, dtype=dtype), "grid": rand(2, 4, 7, 2, dtype=dtype)}
    deep = {"y": rand(2, 9, 3, 4, 5, dtype=dtype), "cube": rand(2, 2, 3, 4, 3, dtype=dtype)}
    source = """
        torch.grid_sampler(x, grid, mode, padding, aligned),
        torch.grid_sampler_2d(x, grid * 3, mode, padding, aligned),
        torch.grid_sampler_3d(y, cube, mode % 2, padding, aligned)
    """
    program = Program(source, **flat, **deep, mode=0, padding=0, aligned=False)
    for mode, padding, aligned in itertools.product(range(3), range(3), [False, True]):
        program.check(**flat, **deep, mode=mode, padding=padding, aligned=aligned)


def test_grid_points_at_ties_and_beyond_all_numbers():
    places = torch.cat(
        [torch.arange(-3, 3.1, 0.25), torch.tensor([torch.nan, torch.inf, -torch.inf])]
    )
    arguments = {"x": rand(1, 2, 4, 4), "grid": torch.cartesian_prod(places, places)[None, None]}
    source = "[torch.grid_sampler(x, grid, i // 3, i % 3, aligned) for i in range(9)]"
    for aligned in (False, True):
        check(source, **arguments, aligned=aligned)


@pytest.mark.parametrize("aligned", [False, True])
def test_affine_grids(aligned):
    source = f"""
        torch.affine_grid_generator(t[:, :2, :3], [t.size(0), 3, 4, t.size(0)], {aligned}),
        torch.affine_grid_generator(t, [t.size(0), 1, 2, 3, 4], {aligned})
    """
    check_sizes(source, lambda n: {"t": rand(n, 3, 4)})


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    source = EACH_KIND + ", F.grid_sample(x, x[..., :2], align_corners=False)"
    check_exported(source, decompose=decompose, x=rand(2, 3, 5, 6))


@pytest.mark.parametrize(
    "call",
    [
        "upsample_nearest2d(x, [0, 3])",
        "upsample_nearest2d(x, [3, 3, 3])",
        "upsample_nearest2d(x[0], [3, 3])",
        "upsample_nearest2d(x, None, [2.0])",
        "upsample_nearest2d(x, None, [0.01, -2.0])",
        "upsample_nearest2d(x, None, [float('nan'), 1e30])",
        "upsample_nearest2d(x, None, None)",
        "upsample_bilinear2d(x[:, :, :0], [3, 3], False)",
        "upsample_bilinear2d(x.int(), [3, 3], False)",
        "__interpolate(x, 3, 1.0, 'linear', False)",
        "grid_sampler(x, x, 0, 0, False)",
        "affine_grid_generator(x[0], [3, 1, 2, 2], False)",
    ],
)
def test_bad_arguments_are_refused(call):
    check_fails(f"aten.{call}", x=rand(2, 3, 5, 6))
