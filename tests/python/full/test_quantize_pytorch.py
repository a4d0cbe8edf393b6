"""PyTorch's files, written as ONNX by rushlight.quantize and run by ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")


class Around(nn.Module):
    """A function after a convolution whose weights float16 holds exactly."""

    def __init__(self, function):
        super().__init__()
        torch.manual_seed(0)
        self.conv = nn.Conv2d(4, 8, 1).half().float()
        self.function = function

    def forward(self, x):
        return self.function(self.conv(x))


def written_in_place(x):
    x = x.permute(0, 2, 3, 1).contiguous()
    x[..., :2] = x[..., :2].sigmoid() * 2
    x[:, 1::2].mul_(3)
    return x, x.as_strided((3, 2), (5, 2), 1)


def attended(x):
    mask = torch.arange(6)[:, None] > torch.arange(6)  # the first query sees nothing
    return (
        F.scaled_dot_product_attention(x, x[:, :2], x[:, 2:4], is_causal=True, enable_gqa=True),
        F.scaled_dot_product_attention(x, x, x, mask, scale=0.3),
    )


def each(*functions):
    return lambda x: tuple(function(x) for function in functions)


def window(*shape):
    return torch.arange(float(np.prod(shape))).reshape(shape) % 5 - 2


FUNCTIONS = {
    "activations": each(
        *(F.relu, F.relu6, F.leaky_relu, F.elu, F.celu, F.silu, F.gelu, F.hardswish, F.softplus),
        *(F.hardsigmoid, F.mish, torch.tanh, torch.erf, torch.exp),
        lambda x: F.gelu(x, approximate="tanh"),
        lambda x: F.prelu(x, window(8)),
        lambda x: x.clamp(max=0.3),
    ),
    "arithmetic": each(
        lambda x: (x.abs() + 1).sqrt().log() / (x.cos() - 2) - x**2,
        lambda x: torch.where((x > 0) & (x <= 1) | (x == 5), -x, x.floor()),
        lambda x: torch.where(x > 0, x < 1, ~(x < -1)).float(),
        lambda x: torch.maximum(x, x.flip(1)).fmod(0.7),
        lambda x: ((x * 9).long() % 4).float(),
    ),
    "convolutions": each(
        lambda x: F.conv2d(x, window(4, 4, 2, 3), padding="same", dilation=(1, 2), groups=2),
        lambda x: F.conv_transpose2d(x, window(8, 2, 3, 3), stride=2, padding=1, output_padding=1),
        lambda x: F.conv1d(x.flatten(2), window(3, 8, 3), window(3), stride=2),
        lambda x: F.linear(x, window(5, 6), window(5)) @ x[:, :, :5],
    ),
    "pools": each(
        lambda x: F.max_pool2d(x, 3, 2, ceil_mode=True),
        lambda x: F.avg_pool2d(x, 3, 2, 1),
        lambda x: F.avg_pool2d(x, 3, 2, 1, count_include_pad=False),
        lambda x: F.adaptive_avg_pool2d(x, (2, 3)),
        lambda x: F.adaptive_max_pool2d(x, 1),
    ),
    "resizing": each(
        lambda x: F.interpolate(x, scale_factor=1.7),
        lambda x: F.interpolate(x, (9, 4), mode="nearest-exact"),
        lambda x: F.interpolate(x, scale_factor=1.3, mode="bilinear"),
        lambda x: F.interpolate(x, (7, 11), mode="bicubic", align_corners=True),
        lambda x: F.pixel_shuffle(x, 2),
        lambda x: F.pixel_unshuffle(x, 3),
    ),
    "norms": each(
        lambda x: F.batch_norm(x.relu(), window(8), window(8) + 3),
        lambda x: F.instance_norm(x),
        lambda x: F.group_norm(x, 2, window(8), window(8)),
        lambda x: F.layer_norm(x, (6, 6)),
        lambda x: F.rms_norm(x, (6,), window(6)),
        lambda x: F.normalize(x),
        lambda x: x.softmax(1) + x.log_softmax(-1),
    ),
    "reductions": each(
        lambda x: x.sum((1, 3)) + x.mean() + x.amax((1, 2)) + x.var((1, 2)),
        lambda x: x.argmin(1).float() + x.cumsum(2).prod(1) / 100,
        lambda x: x.topk(3, dim=1)[0] + x.topk(3, dim=1)[1],
    ),
    "movement": each(
        lambda x: torch.cat(x.chunk(3, 1)[::-1], 1).transpose(1, 3).reshape(2, -1),
        lambda x: torch.stack(x.unbind(0), 2)[1:, ::2, None].expand(-1, -1, 3, -1, -1),
        lambda x: F.pad(x, (1, 2), value=3) + F.pad(x, (2, 1, 0, 0), "reflect"),
        lambda x: x.repeat(1, 2, 1, 1).tril(1).roll(2, 3),
        lambda x: x[:, torch.tensor([5, 0])] + x.gather(1, x.argmax(1, keepdim=True)),
    ),
    "writes": written_in_place,
    "attention": attended,
}


def in_onnx_runtime(path, x):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options).run(None, {"x": x.numpy()})


def assert_same(path, module, x):
    with torch.no_grad():
        expected = module(x)
    for outputs in (in_onnx_runtime(path, x), rushlight.load(path).run({"x": x})):
        for index, (output, answer) in enumerate(zip(outputs, expected, strict=True)):
            np.testing.assert_allclose(output, answer, 1e-4, 1e-4, err_msg=f"{index}", strict=True)


@pytest.fixture
def quantized(tmp_path):
    def quantize(module, *samples, axes=None):
        source, result = tmp_path / "model.pt2", tmp_path / "model.onnx"
        if axes:
            torch.export.save(
                torch.export.export(module, samples[:1], dynamic_shapes=[axes]), source
            )
        else:
            with torch.no_grad():
                torch.jit.trace(module, samples[0], check_trace=False).save(source)
        rushlight.quantize(source, result, samples, mode="float16", rank_layers=False, threads=1)
        return result

    return quantize


@pytest.mark.parametrize("family", FUNCTIONS)
def test_operators_keep_their_meaning(quantized, family):
    module = Around(FUNCTIONS[family]).eval()
    assert_same(quantized(module, torch.randn(2, 4, 6, 6)), module, torch.randn(2, 4, 6, 6))


def test_an_exported_programs_free_axes_survive_with_their_bounds(quantized):
    module = Around(each(lambda x: F.interpolate(x, scale_factor=2).flatten(2).mT)).eval()
    axes = {0: torch.export.Dim("batch"), 3: torch.export.Dim("width", max=9)}
    path = quantized(module, torch.randn(2, 4, 6, 6), axes=axes)
    assert_same(path, module, torch.randn(3, 4, 6, 9))
    with pytest.raises(Exception, match="sizes_must_be_like_those_calibrated_on"):
        in_onnx_runtime(path, torch.randn(3, 4, 6, 10))


def test_free_axes_that_cannot_be_kept_are_fixed_with_a_warning(quantized):
    module = Around(each(lambda x: F.adaptive_avg_pool2d(x, 2))).eval()
    with pytest.warns(rushlight.ModelWarning, match="free axes cannot be kept"):
        path = quantized(module, torch.randn(2, 4, 6, 6), axes={0: torch.export.Dim("batch")})
    assert rushlight.load(path).inputs[0].shape == (2, 4, 6, 6)


def test_what_cannot_be_written_is_listed(quantized):
    module = Around(each(torch.lgamma, lambda x: F.adaptive_avg_pool2d(x, 4))).eval()
    with pytest.raises(rushlight.UnsupportedError, match=r"(?s)unequal sizes.*lgamma"):
        quantized(module, torch.randn(2, 4, 6, 6))
