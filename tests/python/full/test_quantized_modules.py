"""Quantised layers and networks, whose weights are packed in the file, against live PyTorch."""

import io
from functools import partial

import numpy as np
import pytest
import torch
import torchvision.models.quantization as vision
from torch import nn
from torch.ao import quantization
from torch.ao.nn import intrinsic
from torch.ao.nn.quantized import dynamic
from torch.ao.quantization import quantize_fx
from torch.nn.utils.rnn import pack_padded_sequence

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def _seeded_with_qnnpack():
    """Unlike the x86 engines' products, QNNPACK's never saturate."""
    torch.manual_seed(0)
    before, torch.backends.quantized.engine = torch.backends.quantized.engine, "qnnpack"
    with torch.no_grad():
        yield
    torch.backends.quantized.engine = before


def loaded(module):
    file = io.BytesIO()
    torch.jit.save(module, file)
    return rushlight.load(file.getvalue(), threads=1)


def traced_and_scripted(module, *example):
    """A trace holds the packed objects themselves, and a script packs them as it loads."""
    traced = torch.jit.trace(module, example, check_trace=False)
    return loaded(traced), loaded(torch.jit.script(module))


def steps_apart(actual, expected):
    assert actual.shape == expected.shape
    assert len(expected.int_repr().unique()) > 8
    return np.rint(np.abs(actual - expected.dequantize().numpy()) / expected.q_scale())


def use_fbgemm():
    """It alone has float16 weights, saves filters of three axes, and heeds reduce_range."""
    if "fbgemm" not in torch.backends.quantized.supported_engines:
        pytest.skip("this PyTorch lacks FBGEMM")
    torch.backends.quantized.engine = "fbgemm"


def calibrated(module, x, weights=quantization.default_weight_observer):
    saturates = torch.backends.quantized.engine == "fbgemm"
    activations = quantization.MinMaxObserver.with_args(reduce_range=saturates)
    module.qconfig = quantization.QConfig(activations, weights)
    quantization.prepare(module.eval(), inplace=True)
    module(x)
    return quantization.convert(module, inplace=True)


def with_relu(kind, layer, *arguments):
    return kind(layer(*arguments), nn.ReLU())


PLANE, IMAGE, VOLUME = (2, 4, 9), (2, 4, 7, 6), (2, 4, 5, 4, 6)
LAYERS = {
    "conv1d": (partial(nn.Conv1d, 4, 6, 3, 2, 1), PLANE),
    "conv1d relu": (partial(with_relu, intrinsic.ConvReLU1d, nn.Conv1d, 4, 6, 2), PLANE),
    "conv2d": (partial(nn.Conv2d, 4, 6, (3, 2), (2, 1), (1, 2), (1, 2), 2, bias=False), IMAGE),
    "conv2d relu": (partial(with_relu, intrinsic.ConvReLU2d, nn.Conv2d, 4, 5, 1), IMAGE),
    "depthwise": (partial(nn.Conv2d, 4, 4, 3, padding=1, groups=4), IMAGE),
    "reflecting": (partial(nn.Conv2d, 4, 4, 3, padding=1, padding_mode="reflect"), IMAGE),
    "conv3d": (partial(nn.Conv3d, 4, 3, (2, 1, 3), padding=(1, 0, 1)), VOLUME),
    "conv3d relu": (partial(with_relu, intrinsic.ConvReLU3d, nn.Conv3d, 4, 3, 2), VOLUME),
    "transposed 1d": (partial(nn.ConvTranspose1d, 4, 3, 3, 2, 1, 1), PLANE),
    "transposed 2d": (partial(nn.ConvTranspose2d, 4, 6, (3, 2), 2, (1, 0), (0, 1), 2), IMAGE),
    "transposed 3d": (partial(nn.ConvTranspose3d, 4, 3, 2, (1, 2, 1)), VOLUME),
    "linear": (partial(nn.Linear, 9, 9), PLANE),
    "linear relu": (partial(with_relu, intrinsic.LinearReLU, nn.Linear, 9, 20), (5, 9)),
}
WEIGHTS = {
    "symmetric": quantization.default_weight_observer,
    "affine": quantization.MinMaxObserver.with_args(dtype=torch.qint8),
    "per channel": quantization.default_per_channel_weight_observer,
}


@pytest.mark.parametrize(
    ("name", "weights"),
    [(n, w) for n in LAYERS for w in WEIGHTS if "transposed" not in n or w != "per channel"],
)
def test_a_static_layer_is_within_one_step(name, weights):
    layer, shape = LAYERS[name]
    if shape == VOLUME:
        use_fbgemm()
    x = torch.randn(shape)
    module = calibrated(nn.Sequential(quantization.QuantStub(), layer()), x, WEIGHTS[weights])
    for model in traced_and_scripted(module, x):
        for batch in (x, x[:1]):
            assert steps_apart(model(batch), module(batch)).max() <= 1


def assert_close(actual, expected):
    """Now and then a tie rounds the other way, which changes a few sums by one step of one term."""
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair)
        return
    assert actual.shape == expected.shape
    errors = np.abs(actual - expected.numpy()) / expected.abs().max().item()
    assert errors.max() < 5e-3
    assert np.median(errors) < 1e-5


class Packing(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x):
        rows, last = self.layer(pack_padded_sequence(x, torch.tensor([4, 2, 1])))
        return rows.data, last


DYNAMIC_LAYERS = {
    "linear": (lambda: nn.Linear(6, 9), (4, 3, 6)),
    "lstm": (lambda: nn.LSTM(6, 5, 2, bidirectional=True, batch_first=True), (4, 3, 6)),
    "gru": (lambda: nn.GRU(6, 5, 2), (4, 3, 6)),
    "packed lstm": (lambda: Packing(nn.LSTM(6, 5, bidirectional=True)), (4, 3, 6)),
    "packed gru": (lambda: Packing(nn.GRU(6, 5, bidirectional=True)), (4, 3, 6)),
    "lstm cell": (lambda: nn.LSTMCell(6, 5), (3, 6)),
    "gru cell": (lambda: nn.GRUCell(6, 5), (3, 6)),
    "tanh cell": (lambda: nn.RNNCell(6, 5), (3, 6)),
    "relu cell": (lambda: nn.RNNCell(6, 5, nonlinearity="relu"), (3, 6)),
}


@pytest.mark.parametrize("dtype", [torch.qint8, torch.float16])
@pytest.mark.parametrize("name", DYNAMIC_LAYERS)
def test_a_dynamic_layer(name, dtype):
    use_fbgemm()
    layer, shape = DYNAMIC_LAYERS[name]
    module = quantization.quantize_dynamic(nn.Sequential(layer()).eval(), dtype=dtype)
    model = loaded(torch.jit.trace(module, torch.randn(shape), check_trace=False))
    for size in (1, 3):
        x = torch.randn(shape) * size
        assert_close(model(x), module(x))


def test_a_dynamic_convolution():
    layer = nn.Conv2d(4, 6, 3)
    layer.qconfig = quantization.default_dynamic_qconfig
    module, x = dynamic.Conv2d.from_float(layer), torch.randn(IMAGE)
    step = (x.max() - x.min()).item() / 127
    actual = loaded(torch.jit.trace(module, x))(x)
    np.testing.assert_allclose(actual, module(x), atol=1.01 * step, rtol=0)


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize("bags", [False, True])
def test_an_embedding(bags, bits):
    layer = (
        nn.EmbeddingBag(9, 6, mode="sum", include_last_offset=True) if bags else nn.Embedding(9, 6)
    )
    layer.qconfig = quantization.float_qparams_weight_only_qconfig
    if bits == 4:
        layer.qconfig = quantization.float_qparams_weight_only_qconfig_4bit
    kinds = torch.ao.nn.quantized
    module = (kinds.EmbeddingBag if bags else kinds.Embedding).from_float(layer)
    module.dtype = layer.qconfig.weight().dtype  # Embedding.from_float forgets it
    indices = torch.tensor([3, 8, 0, 3, 5, 1])
    arguments = (
        (indices, torch.tensor([0, 2, 2, 6]), torch.rand(6)) if bags else (indices.view(2, 3),)
    )
    for model in traced_and_scripted(module, *arguments):
        np.testing.assert_allclose(model(*arguments), module(*arguments), atol=1e-5, strict=True)
    with pytest.raises(rushlight.BadInputError, match="9"):
        model(arguments[0] + 1, *arguments[1:])


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.total = torch.quantize_per_tensor(torch.zeros(4), 0.5, 3, torch.quint8)

    def forward(self, x, scale: float):
        q = torch.quantize_per_tensor(x, 0.25, 9, torch.quint8)
        self.total = torch.ops.quantized.add(self.total, q, scale, 30)
        return self.total.dequantize()


def test_a_quantised_tensor_is_state_with_its_scale():
    module = torch.jit.script(Remembering())
    model = loaded(module)
    for scale in (0.25, 0.125, 0.125, 0.0625, 0.125):
        x = torch.randn(4)
        np.testing.assert_array_equal(model(x, scale), module(x, scale))


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU6(), nn.MaxPool2d(2)
        )
        self.side = nn.Sequential(nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.Hardswish())
        self.head = nn.Linear(16, 40)

    def forward(self, x):
        x = self.stem(x)
        x = torch.cat([x + self.side(x), x * x.mean([2, 3], keepdim=True).sigmoid() + 0.5], 1)
        return self.head(nn.functional.adaptive_avg_pool2d(x, 1).flatten(1))


def by_fx(module, x):
    mapping = quantization.get_default_qconfig_mapping("fbgemm")
    prepared = quantize_fx.prepare_fx(module, mapping, (x,))
    prepared(x)
    return torch.jit.script(quantize_fx.convert_fx(prepared))


def by_graph_mode(module, x):
    settings = {"": quantization.get_default_qconfig("fbgemm")}
    return quantization.quantize_jit(torch.jit.script(module), settings, lambda m, x: m(x), [x])


def assert_agree_roughly(actual, expected):
    """Each layer's last step carries into the next, as it does between PyTorch's own engines."""
    assert actual.shape == expected.shape
    assert np.abs(actual - expected.numpy()).max() <= 0.04 * np.ptp(expected.numpy())


@pytest.mark.parametrize("quantise", [by_fx, by_graph_mode])
def test_networks_that_pytorch_quantises_by_their_graphs(quantise):
    use_fbgemm()
    x = torch.randn(4, 3, 12, 12)
    module = quantise(Branching().eval(), x)
    assert "quantized::conv2d" in str(module.inlined_graph)
    assert_agree_roughly(loaded(module)(x), module(x))


def test_recordings_share_one_packed_copy_of_the_codes():
    x = torch.randn(2, 64, 3, 3)
    layers = quantization.QuantStub(), nn.Conv2d(64, 128, 3), nn.Flatten(), nn.Linear(128, 256)
    module = calibrated(nn.Sequential(*layers), x, WEIGHTS["per channel"])
    for model in traced_and_scripted(module, x):
        for batch in (2, 5, 1):
            model(torch.randn(batch, 64, 3, 3))
        # Packed, and perhaps as the file has them.
        assert model.weight_bytes < 2.3 * (64 * 128 * 9 + 128 * 256)


def test_torchvisions_shufflenet():
    x = torch.randn(2, 3, 32, 32)
    module = vision.shufflenet_v2_x0_5(num_classes=50).eval()
    module.fuse_model()
    module = calibrated(module, x)
    assert_agree_roughly(loaded(torch.jit.trace(module, x, check_trace=False))(x), module(x))
