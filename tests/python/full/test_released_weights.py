"""A layer's weights are held once, packed, and come back to the bit when the code wants them."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn
from torch.ao import quantization

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore")


class Opened(nn.Module):
    """Has other methods that use its first layer's weights."""

    def __init__(self, *layers):
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, x):
        return self.layers(x)

    @torch.jit.export
    def weights(self):
        return self.layers[0].weight

    @torch.jit.export
    def middle(self) -> float:
        return float(self.layers[0].weight[40].flatten()[3])

    @torch.jit.export
    def first_layer(self, x):
        return self.layers[0](x)


def normalised(layer, *, scales=None):
    norm = nn.BatchNorm2d(layer.out_channels)
    norm.running_var.uniform_(0.01, 9)
    norm.weight.data = torch.randn(layer.out_channels) if scales is None else scales
    return Opened(layer, norm)


def with_weights(layer, change):
    layer.weight.data = change(layer.weight.data)
    return layer


def conv():
    return nn.Conv2d(96, 200, 3)


PICTURE = (1, 96, 5, 5)
RELEASED = {
    "linear": (lambda: Opened(nn.Linear(300, 600)), (2, 300)),
    "half": (lambda: Opened(nn.Linear(500, 600)).half(), (2, 500)),
    "grouped": (lambda: Opened(nn.Conv2d(96, 600, 3, groups=3)), PICTURE),
    "transposed": (lambda: normalised(nn.ConvTranspose2d(96, 200, 3)), PICTURE),
    "batch norm": (lambda: normalised(conv()), PICTURE),
    "pruned": (lambda: normalised(with_weights(conv(), lambda w: w * (w > 0))), PICTURE),
    "channels last": (lambda: normalised(conv()).to(memory_format=torch.channels_last), PICTURE),
}
KEPT = {
    "a dead channel": lambda: normalised(conv(), scales=torch.arange(200.0)),
    "vanishing weights": lambda: normalised(with_weights(conv(), lambda w: w * 1e-36)),
}


def load(module, **options):
    file = io.BytesIO()
    torch.jit.save(module, file)
    return rushlight.load(file.getvalue(), **options)


def made(make, shape, **options):
    torch.manual_seed(0)
    module = make().eval().requires_grad_(False)
    weights = module.weights()
    return module, load(torch.jit.script(module), **options), torch.randn(shape).to(weights.dtype)


def assert_near(actual, expected):
    bound = 1e-2 if expected.dtype == torch.float16 else 1e-4
    assert np.abs(actual - expected.numpy()).max() <= bound * expected.abs().max().item()


def bits(array):
    return np.ascontiguousarray(array).view(np.uint8)


@pytest.mark.parametrize("name", RELEASED)
def test_weights_are_held_once_at_any_size_and_come_back_to_the_bit(name):
    module, model, x = made(*RELEASED[name])
    for batch in (x, torch.cat([x, x]), torch.cat([x, x, x])):
        assert_near(model(batch.numpy()), module(batch))
        assert model.weight_bytes < 1.3 * module.weights().nbytes
    assert np.array_equal(bits(model.call("weights")), bits(module.weights().numpy()))
    assert_near(model(x.numpy()), module(x))


@pytest.mark.parametrize("name", KEPT)
def test_weights_that_a_folded_norm_would_lose_are_kept(name):
    module, model, x = made(KEPT[name], PICTURE)
    assert_near(model(x.numpy()), module(x))
    assert np.array_equal(bits(model.call("weights")), bits(module.weights().numpy()))


def test_one_element_can_be_read_later():
    module, model, x = made(*RELEASED["batch norm"])
    model(x.numpy())
    assert model.call("middle") == module.middle()


@pytest.mark.parametrize("loads", [1, 2])
def test_they_can_be_packed_again_without_the_norm(loads, tmp_path):
    for _ in range(loads):
        module, model, x = made(*RELEASED["batch norm"], cache_folder=tmp_path)
        model(x.numpy())
    assert_near(model.call("first_layer", x.numpy()), module.first_layer(x))


def test_sessions_may_pack_and_read_them_at_once():
    for _ in range(10):
        module, model, x = made(*RELEASED["batch norm"])
        with ThreadPoolExecutor(2) as pool:
            result = pool.submit(model.session().call, "forward", x.numpy())
            weights = pool.submit(model.session().call, "weights")
        assert_near(result.result(), module(x))
        assert np.array_equal(weights.result(), module.weights().numpy())


def test_an_embedding_that_is_tied_to_the_head_is_held_once():
    module = Opened(nn.Embedding(900, 200), nn.Linear(200, 900, bias=False)).requires_grad_(False)
    module.layers[1].weight = module.layers[0].weight
    model = load(torch.jit.script(module))
    ids = torch.tensor([[3, 450, 899]])
    assert_near(model(ids.numpy()), module(ids))
    assert model.weight_bytes < 1.1 * module.weights().nbytes
    assert_near(model.call("first_layer", ids.numpy()), module.first_layer(ids))


@pytest.mark.parametrize(
    ("layer", "shape"), [(nn.Linear(501, 600), (2, 501)), (nn.Conv2d(90, 402, 3), (1, 90, 4, 4))]
)
def test_quantised_codes_are_held_once(layer, shape):
    x = torch.randn(shape)
    module = nn.Sequential(quantization.QuantStub(), layer, quantization.DeQuantStub()).eval()
    module.qconfig = quantization.get_default_qconfig(torch.backends.quantized.engine)
    prepared = quantization.prepare(module)
    prepared(x)
    module = quantization.convert(prepared)
    model = load(torch.jit.trace(module, x))
    expected = module(x).numpy()
    assert np.abs(model(x.numpy()) - expected).max() <= 0.02 * np.ptp(expected)
    assert model.weight_bytes < 1.2 * layer.weight.numel()
