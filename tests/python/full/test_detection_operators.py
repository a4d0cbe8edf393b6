"""Sampling and detection operators, against PyTorch and torchvision."""

import numpy as np
import pytest
import torch
from onnx import helper
from torch.nn import functional
from torchvision import ops

import rushlight


def run(op_type, *inputs, **attributes):
    feeds = {f"x{i}": np.asarray(x) for i, x in enumerate(inputs)}
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    node = helper.make_node(op_type, list(feeds), ["y"], **attributes)
    graph = helper.make_graph([node], "test", ports, [helper.make_empty_tensor_value_info("y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)])
    return rushlight.load(model.SerializeToString(), threads=2).run(feeds)[0]


def assert_close(result, expected):
    np.testing.assert_allclose(result, expected.numpy(), rtol=1e-4, atol=1e-4, strict=True)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def random_boxes(count, side):
    return (side * (1.2 * torch.rand(count, 2, 2) - 0.1)).sort(1).values.reshape(count, 4)


@pytest.mark.parametrize("overlap", [0.3, 0.7])
def test_non_max_suppression(overlap):
    boxes, scores = random_boxes(3000, 800), torch.randperm(3000).float()
    kept = run("NonMaxSuppression", boxes[None], scores[None, None], [3000], np.float32([overlap]))
    assert kept[:, 2].tolist() == ops.nms(boxes, scores, overlap).tolist()


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("samples", [0, 2])
def test_roi_align(samples, aligned):
    x, boxes, images = torch.randn(2, 35, 25, 38), random_boxes(60, 130), torch.randint(2, (60,))
    expected = ops.roi_align(x, torch.column_stack([images, boxes]), (7, 5), 0.25, samples, aligned)
    result = run(
        "RoiAlign",
        x,
        boxes,
        images,
        output_height=7,
        output_width=5,
        spatial_scale=0.25,
        sampling_ratio=samples,
        coordinate_transformation_mode="half_pixel" if aligned else "output_half_pixel",
    )
    assert_close(result, expected)


def test_roi_pool():
    x = torch.randn(2, 35, 25, 38)
    regions = torch.column_stack([torch.randint(2, (60,)), random_boxes(60, 130)])
    result = run("MaxRoiPool", x, regions, pooled_shape=[7, 5], spatial_scale=0.25)
    assert_close(result, ops.roi_pool(x, regions, (7, 5), 0.25))


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(
    ("mode", "size"),
    [
        ("nearest", (9, 14)),
        ("bilinear", (9, 14)),
        ("bilinear", (1, 2)),
        ("bicubic", (9, 14)),
        ("bicubic", (2, 1)),
        ("nearest", (3, 4, 5)),
        ("bilinear", (3, 4, 5)),
    ],
)
def test_grid_sample(mode, size, padding, aligned):
    x, grid = torch.randn(2, 10, *size), 1.5 * torch.randn(2, *[12] * len(size), len(size))
    options = {"mode": mode.removeprefix("bi"), "padding_mode": padding, "align_corners": aligned}
    expected = functional.grid_sample(x, grid, mode, padding, aligned)
    assert_close(run("GridSample", x, grid, **options), expected)


@pytest.mark.filterwarnings("ignore:Since version 1.3.0")
@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("size", [(7, 12), (1, 5), (3, 4, 5)])
def test_affine_grid(size, aligned):
    theta, shape = torch.randn(2, len(size), len(size) + 1), [2, 3, *size]
    expected = functional.affine_grid(theta, shape, aligned)
    assert_close(run("AffineGrid", theta, shape, align_corners=aligned), expected)


@pytest.mark.parametrize(("groups", "offset_groups"), [(1, 1), (2, 3)])
def test_deformable_convolution(groups, offset_groups):
    x, weights, bias = (
        torch.randn(2, 24, 17, 20),
        torch.randn(8, 24 // groups, 3, 3),
        torch.randn(8),
    )
    offsets = 3 * torch.randn(2, 18 * offset_groups, 9, 18)
    mask = torch.rand(2, 9 * offset_groups, 9, 18)
    expected = ops.deform_conv2d(x, offsets, weights, bias, (2, 1), (1, 1), (1, 2), mask)
    options = {"strides": [2, 1], "pads": [1] * 4, "dilations": [1, 2], "group": groups}
    result = run(
        "DeformConv", x, weights, offsets, bias, mask, offset_group=offset_groups, **options
    )
    assert_close(result, expected)
