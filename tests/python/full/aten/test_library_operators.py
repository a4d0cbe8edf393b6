"""The operators of torchvision, torchaudio and optimize_for_mobile."""

import pytest
import torch
import torch.nn.functional as F
import torchvision  # noqa: F401 - registers its operators
from harness import (
    FLOATS,
    assert_same,
    check,
    check_dtypes,
    check_exported,
    check_fails,
    check_in_place,
    check_sizes,
    rand,
)
from torch import nn

import rushlight
from bench import saving

NMS = "torch.ops.torchvision.nms(boxes, scores, overlap)"


@pytest.mark.parametrize("overlap", [0.0, 0.2, 1 / 3, 0.5, 1.0])
def test_nms_with_ties_and_with_empty_inverted_and_nan_boxes(overlap):
    def make(count):
        corner = rand(count, 2, high=6).round()
        boxes = torch.cat([corner, corner + rand(count, 2, low=-1, high=5).round()], 1)
        scores = rand(count, high=8).round()
        boxes[5:6, 2], scores[7:8] = torch.nan, torch.nan
        return {"boxes": boxes, "scores": scores, "overlap": overlap}

    check_sizes(NMS, make, (150, 0, 1, 40))


def test_nms_compares_with_the_threshold_in_float64():
    boxes = torch.tensor([[0.0, 0, 5, 1], [0, 0, 1, 1]])  # the float32 nearest 0.2 is above it
    check(NMS, boxes=boxes, scores=torch.ones(2), overlap=0.2)


def test_nms_refuses_float64():
    with pytest.raises(rushlight.UnsupportedError, match="float64"):
        check(NMS, boxes=rand(2, 4).double(), scores=rand(2).double(), overlap=0.5)


def regions(count, dtype=torch.float32):
    corner = rand(count, 2, dtype=dtype, low=-4, high=20)
    images = rand(count, 1, dtype=dtype, high=2).floor()
    rois = torch.cat([images, corner, corner + rand(count, 2, dtype=dtype, low=1, high=16)], 1)
    return {"x": rand(2, 12, 9, 11, dtype=dtype), "rois": rois}


REGIONS = """
    torch.ops.torchvision.roi_align(x, rois, 0.45, 2, 3, 2, False),
    torch.ops.torchvision.roi_align(x, rois, 0.45, 3, 2, -1, True),
    torch.ops.torchvision.roi_pool(x, rois, 0.45, 2, 3)[0],
    torch.ops.torchvision.ps_roi_align(x, rois, 0.45, 2, 3, -1)[0]
"""


def test_pools_over_regions():
    check_dtypes(REGIONS, lambda dtype: regions(9, dtype), FLOATS[:2])
    check_sizes(REGIONS, regions, (3, 0, 5))


@pytest.mark.parametrize("samples", [-1, 0, 2])
def test_position_sensitive_regions_that_are_empty_or_reversed(samples):
    sides = [0, 4, -0.5, -2, -2.5, -3, -5]
    rois = torch.tensor([[0, 6, 6, 6 + across, 6 + down] for across in sides for down in sides])
    source = f"torch.ops.torchvision.ps_roi_align(x, rois * 2, 0.5, 2, 3, {samples})[0]"
    check(source, x=rand(1, 12, 9, 11), rois=rois)


@pytest.mark.parametrize("masked", [False, True])
def test_deformable_convolution(masked):
    source = f"""
        torch.ops.torchvision.deform_conv2d(x, w, moves, mask, b, 2, 1, 1, 0, 1, 2, 2, 3, {masked})
    """
    shapes = {
        "x": (2, 6, 5, 6),
        "w": (4, 3, 3, 2),
        "moves": (2, 36, 3, 4),
        "mask": (2, 18, 3, 4) if masked else (2, 1),
        "b": (4,),
    }
    check_dtypes(source, lambda t: {k: rand(*s, dtype=t) for k, s in shapes.items()}, FLOATS[:2])


def test_exported():
    source = REGIONS + ", torch.ops.torchvision.nms(rois[:, 1:], rois[:, 1], 0.1)"
    check_exported(source, **regions(9))


@pytest.mark.parametrize(
    "call",
    [
        "nms(rois, rois[:, 0], 0.5)",
        "nms(rois[:, 1:], rois[0], 0.5)",
        "roi_align(x, rois[:, 1:], 1.0, 2, 2, 2, False)",
        "roi_align(x, rois.double(), 1.0, 2, 2, 2, False)",
        "ps_roi_align(x, rois, 1.0, 5, 5, 2)[0]",
    ],
)
def test_bad_arguments_are_refused(call):
    check_fails(f"torch.ops.torchvision.{call}", **regions(3))


def feed_back(signal, flipped, padded):
    order = flipped.shape[-1] - 1
    for time in range(signal.shape[-1]):
        earlier = padded[..., time : time + order] * flipped[..., :-1]
        padded[..., time + order] = signal[..., time] - earlier.sum(-1)


def difference_equation(signal, a, b):
    order = a.shape[-1] - 1
    a, b = (a / a[..., :1]).flip(-1), (b / a[..., :1]).flip(-1)
    fed = (F.pad(signal, (order, 0)).unfold(-1, order + 1, 1) * b[..., None, :]).sum(-1)
    padded = F.pad(torch.zeros_like(signal), (order, 0))
    feed_back(fed, a, padded)
    return padded[..., order:]


@pytest.fixture(scope="module")
def torchaudio_operators():
    """torchaudio has no build for this PyTorch, so its schemas are given their definitions here."""
    library = torch.library.Library("torchaudio", "FRAGMENT")
    library.define("_lfilter(Tensor waveform, Tensor a_coeffs, Tensor b_coeffs) -> Tensor")
    library.define("_lfilter_core_loop(Tensor signal, Tensor flipped, Tensor(a!) padded) -> ()")
    library.impl("_lfilter", difference_equation, "CPU")
    library.impl("_lfilter_core_loop", feed_back, "CPU")
    return library


@pytest.mark.usefixtures("torchaudio_operators")
@pytest.mark.parametrize("channels", [(), (2,)])
def test_recursive_filters(channels):
    a = rand(*channels, 3, low=-0.4, high=0.4) + torch.tensor([2, 0, 0])
    arguments = {"x": rand(3, *channels, 20), "a": a, "b": rand(*channels, 3)}
    check("torch.ops.torchaudio._lfilter(x, a, b)", **arguments)
    source = """
        padded = F.pad(x, [2, 0], value=0.5)
        torch.ops.torchaudio._lfilter_core_loop(x, a.flip(-1), padded)
        return padded
    """
    check(source, **arguments)


def test_add_relu():
    arguments = {"a": rand(2, 3), "b": rand(3)}
    check("torch._add_relu(a, b, alpha=3), torch._add_relu(a, 0.5, 2)", **arguments)
    check_in_place("torch._add_relu_(a, b)", **arguments)


class Mobile(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(3, 4, (3, 2), stride=(2, 1), padding=(1, 0), dilation=(1, 2), bias=False),
            nn.BatchNorm2d(4),
            nn.Hardtanh(-0.2, 0.5),
            nn.ConvTranspose2d(4, 6, 3, 2, 1, output_padding=(1, 0), groups=2, dilation=(1, 2)),
            nn.Conv2d(6, 6, 3, groups=6),
            nn.ReLU(),
            nn.Linear(7, 5),
            nn.ReLU(),
        )

    def forward(self, x):
        # Weights that are not constant are packed while the model runs.
        return (
            self.layers(x),
            F.linear(x, x[0, 0]),
            F.conv2d(x, x[:, :, :2, :2], None, [2, 1], [0, 1]),
            F.conv_transpose2d(x[:, :2], x[:, :, :2, :2], None, [2, 3], [1, 0], [0, 2]),
        )


@pytest.mark.filterwarnings("ignore")
def test_prepacked_layers(tmp_path):
    network, x = Mobile().eval(), rand(2, 3, 7, 6)
    network.layers[1].running_mean.normal_()
    path = tmp_path / "mobile.pt"
    saving.Saver(network, (x,)).save("mobile", path)
    assert b"TransposeConv2dOpContext" in path.read_bytes()
    assert_same(rushlight.load(path)(x), network(x))


class Chooser(nn.Module):
    """As a feature pyramid picks its blocks. The optimiser lifts each out of its branch."""

    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([nn.Conv2d(channels, 4, 1) for channels in (2, 3)])

    def forward(self, x, chosen: int):
        result = x
        for index, block in enumerate(self.blocks):
            if index == chosen:
                result = block(x)
        return result


@pytest.mark.filterwarnings("ignore")
def test_a_prepacked_layer_with_the_wrong_channels_fails_only_if_its_result_is_used(tmp_path):
    network, x = Chooser().eval(), rand(1, 3, 4, 4)
    saving.Saver(network, (x, 1)).save("mobile", tmp_path / "mobile.pt")
    model = rushlight.load(tmp_path / "mobile.pt")
    assert_same(model(x, 1), network(x, 1))
    with pytest.raises(rushlight.BadInputError, match="does not have the 2 channels"):
        model(x, 0)
    assert_same(model(x[:, :2], 0), network(x[:, :2], 0))
