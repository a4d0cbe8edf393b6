"""Resizing, sampling and detection, against ONNX Runtime and ONNX's reference."""

import numpy as np
import pytest
from sweeps import Case, pick, seeds, sizes, values

import rushlight

TOLERANCES = {np.float32: 2e-5, np.float64: 1e-12}


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_resizing_any_type(mode):
    for rng in seeds(20):
        dtype = pick(rng, [np.float64, np.float16, np.uint8, np.int8, np.int32])
        shape = sizes(rng, rng.integers(1, 5), 1, 5)
        x = values(rng, shape, dtype) if np.dtype(dtype).kind == "f" else None
        if x is None:
            x = rng.integers(-128, 256, shape).astype(dtype)
        # Powers of two make every weight exact, and so every tie in rounding.
        target = [size * pick(rng, [1, 2, 4]) for size in shape]
        node = Case("Resize", x, None, None, target, mode=mode)
        node.matches_reference(1e-3 if dtype is np.float16 else 1e-12)


@pytest.mark.parametrize("row", [[2**62 + 1, -1], ["left", "right"], [True, False]])
def test_nearest_neighbours_are_copied_as_they_are(row):
    x = np.array([[[row]]], object if isinstance(row[0], str) else None)
    Case("Resize", x, None, None, [1, 1, 2, 6]).gives(x.repeat(2, 2).repeat(3, 3))
    grid = np.float32([[[[0.9, 0], [-0.9, 0]]]])
    Case("GridSample", x, grid, mode="nearest").gives(x[..., ::-1])


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_crop_and_resize(mode):
    for rng in seeds(20):
        # The reference computes cubic weights in float32.
        x = values(
            rng, sizes(rng, 4, 2, 6), np.float32 if mode == "cubic" else pick(rng, [*TOLERANCES])
        )
        axes = pick(rng, [[2, 3], [-1, 1], [0]])
        region = rng.uniform(-0.4, 1.4, 2 * len(axes))
        options = {"coordinate_transformation_mode": "tf_crop_and_resize", "axes": axes}
        target = sizes(rng, len(axes), 1, 7)
        node = Case(
            "Resize", x, region, None, target, mode=mode, extrapolation_value=9.0, **options
        )
        node.matches_reference(TOLERANCES[x.dtype.type])


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_grid_sample(mode, padding):
    for rng in seeds(8):
        rank = 2 if mode == "cubic" else int(rng.integers(2, 4))
        x = values(rng, [2, pick(rng, [1, 3, 11]), *sizes(rng, rank, 2, 5)])
        grid = rng.uniform(-3, 3, [2, *sizes(rng, rank, 1, 9), rank]).astype(np.float32)
        options = {"mode": mode, "padding_mode": padding, "align_corners": int(rng.integers(2))}
        Case("GridSample", x, grid, **options).matches_onnx_runtime(2e-5)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("rank", [1, 3, 4])
def test_grid_sample_of_any_rank_in_float64(mode, rank):
    rng = np.random.default_rng(rank)
    x = values(rng, [1, 2, *sizes(rng, rank, 2, 3)], np.float64)
    # Eighths, since the reference computes the weights in float32.
    grid = rng.integers(-10, 11, [1, 5, *[1] * (rank - 1), rank]) / 8
    Case("GridSample", x, grid, mode=mode).matches_reference(1e-12)


def test_grid_sample_of_integers_truncates():
    x = np.int32([[[2**30 + 1, 2**30 + 4]]])
    Case("GridSample", x, np.float32([[[0]]])).gives(np.int32([[[2**30 + 2]]]))


@pytest.mark.parametrize(("padding", "far"), [("zeros", [0, 0, 0]), ("border", [2, 1, 2])])
def test_a_grid_may_hold_anything(padding, far):
    x = np.float32([[[1, 2]]])
    grid = np.float32([[[np.inf], [-3e38], [1e10], [np.nan]]])
    Case("GridSample", x, grid, padding_mode=padding).gives(np.float32([[[*far, np.nan]]]))


def test_affine_grid():
    for rng in seeds(12):
        rank = int(rng.integers(2, 4))
        theta = values(rng, [2, rank, rank + 1], pick(rng, [np.float32, np.float64]))
        shape = [2, 3, *sizes(rng, rank, 2, 6)]
        node = Case("AffineGrid", theta, shape, align_corners=int(rng.integers(2)))
        node.matches_reference(TOLERANCES[theta.dtype.type])


def test_deformable_convolution():
    for rng in seeds(20):
        groups, offset_groups, channels = pick(rng, [(1, 1, 9), (2, 3, 6), (3, 2, 30), (4, 1, 4)])
        size, kernel = np.array(sizes(rng, 2, 5, 8)), np.array(sizes(rng, 2, 1, 3))
        strides, dilations, pads = sizes(rng, 2, 1, 2), sizes(rng, 2, 1, 2), sizes(rng, 4, 0, 2)
        output = (size + pads[:2] + pads[2:] - (kernel - 1) * dilations - 1) // strides + 1
        taps = offset_groups * kernel.prod()
        weights = values(rng, [groups * 5, channels // groups, *kernel])
        Case(
            "DeformConv",
            values(rng, [2, channels, *size]),
            pick(rng, [weights, list(weights)]),
            2 * values(rng, [2, 2 * taps, *output]),
            pick(rng, [None, values(rng, [groups * 5])]),
            pick(rng, [None, values(rng, [2, taps, *output])]),
            strides=strides,
            dilations=dilations,
            pads=pads,
            group=groups,
            offset_group=offset_groups,
        ).matches_onnx_runtime(1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rank", [1, 3])
def test_whole_offsets_of_any_rank_shift_a_plain_convolution(rank, dtype):
    rng = np.random.default_rng(rank)
    x, weights = values(rng, [1, 2, *[4] * rank], dtype), values(rng, [3, 2, *[2] * rank], dtype)
    offsets = np.zeros([1, 2**rank, rank, *[3] * rank], dtype)
    offsets[:, :, 0] = 1
    shifted = np.concatenate([x[:, :, 1:], np.zeros_like(x[:, :, :1])], 2)
    node = Case("DeformConv", x, weights, offsets.reshape(1, -1, *[3] * rank))
    node.gives(Case("Conv", shifted, weights).reference(), tolerance=TOLERANCES[dtype])


def regions_in(rng, count, side):
    """Some stick out of the image, and some lie wholly outside it."""
    corners = rng.uniform(-0.3 * side, 1.3 * side, (count, 2, 2))
    return np.sort(corners, 1).reshape(count, 4)


@pytest.mark.parametrize("mode", ["avg", "max"])
def test_roi_align(mode):
    for rng in seeds(30):
        x = values(rng, [2, pick(rng, [1, 13]), *sizes(rng, 2, 1, 12)], pick(rng, [*TOLERANCES]))
        scale = pick(rng, [1.0, 0.25])
        regions = (regions_in(rng, 9, pick(rng, [1, 10, 80])) / scale).astype(x.dtype)
        spelling = pick(
            rng,
            [
                {"opset": 10},
                {"opset": 16},
                {"opset": 16, "coordinate_transformation_mode": "output_half_pixel"},
            ],
        )
        Case(
            "RoiAlign",
            x,
            regions,
            rng.integers(0, 2, 9),
            mode=mode,
            output_height=int(rng.integers(1, 4)),
            output_width=int(rng.integers(1, 4)),
            sampling_ratio=int(rng.integers(4)),
            spatial_scale=scale,
            **spelling,
        ).matches_onnx_runtime(1e-4 if x.dtype == np.float32 else 1e-6)


def test_a_region_may_be_of_any_size():
    x = np.ones((1, 1, 4, 4), np.float32)
    regions = np.float32([[0, 0, 4e9, 4e9], [-3e38, 0, 3e38, 4], [np.nan, 0, 1, 1], [3, 3, 1, 1]])
    (y,) = Case("RoiAlign", x, regions, np.zeros(4, np.int64)).results()
    np.testing.assert_allclose(y.ravel(), [25 / 16e18, 0, 0, 0], rtol=1e-5)


def test_max_roi_pool():
    for rng in seeds(20):
        x = values(rng, [2, pick(rng, [1, 19]), *sizes(rng, 2, 1, 12)])
        regions = np.column_stack([rng.integers(0, 2, 9), regions_in(rng, 9, 20)])
        options = {"pooled_shape": sizes(rng, 2, 1, 4), "spatial_scale": 0.5, "opset": 21}
        Case("MaxRoiPool", x, regions.astype(np.float32), **options).matches_onnx_runtime()


def test_non_max_suppression():
    for rng in seeds(30):
        batch, classes, count = sizes(rng, 1, 1, 2)[0], pick(rng, [1, 5]), pick(rng, [1, 20, 300])
        # On a coarse grid, scores and overlaps tie with each other and with the thresholds.
        boxes = rng.integers(0, 12, (batch, count, 4)).astype(np.float32)
        scores = rng.integers(-4, 12, (batch, classes, count)).astype(np.float32) / 8
        Case(
            "NonMaxSuppression",
            boxes,
            scores,
            np.array([pick(rng, [0, 3, 2**63 - 1, 2**63 - 1])]),
            pick(rng, [None, np.float32([0.25]), np.float32([0.5])]),
            pick(rng, [None, np.float32([0.5])]),
            center_point_box=int(rng.integers(2)),
        ).matches_onnx_runtime()


IMAGE = np.zeros((1, 2, 3, 3), np.float32)
BOXES = np.zeros((1, 2, 4), np.float32)


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (Case("RoiAlign", IMAGE, BOXES[0], np.array([0, 1])), "lies in image 1"),
        (Case("RoiAlign", IMAGE, BOXES[0], np.array([0])), r"must be \[count,4\]"),
        (Case("MaxRoiPool", IMAGE, -np.ones((1, 5), "f"), pooled_shape=[1, 1]), "in image -1"),
        (Case("GridSample", IMAGE, IMAGE), "does not fit an image"),
        (Case("AffineGrid", BOXES, np.array([1, 1, 2, 2])), "do not fit an image"),
        (Case("DeformConv", IMAGE, IMAGE, IMAGE), r"must have \[1,18,1,1\]"),
        (Case("NonMaxSuppression", BOXES, BOXES), r"must be \[batch,count,4\]"),
    ],
)
def test_what_does_not_fit_is_bad_input(node, cause):
    with pytest.raises(rushlight.BadInputError, match=cause):
        node.results()
