"""Layers whose weights are the file's constants, which are folded, rearranged and packed once."""

import io

import pytest
import torch
from harness import assert_same, rand
from torch import nn
from torchvision.ops import DeformConv2d

import rushlight


class Fed(nn.Module):
    """Gives a layer several arguments that are made from one."""

    def __init__(self, layer, feed):
        super().__init__()
        self.layer, self.feed = layer, feed

    def forward(self, x):
        return self.layer(*self.feed(x))


def normalised(layer, norm):
    norm.running_mean.normal_()
    norm.running_var.uniform_(0.5, 2)
    return nn.Sequential(layer, norm, nn.ReLU())


def thrice(x):
    return x, x, x


# Each takes [batch, length, 6].
LAYERS = {
    "lstm": lambda: nn.LSTM(6, 20, 2, bidirectional=True),
    "projecting lstm": lambda: nn.LSTM(6, 40, 2, proj_size=30),
    "gru": lambda: nn.GRU(6, 24, 2, batch_first=True),
    "rnn": lambda: nn.RNN(6, 40, bias=False),
    "lstm cell": lambda: Fed(nn.LSTMCell(6, 20), lambda x: [x[0]]),
    "attention": lambda: Fed(nn.MultiheadAttention(6, 2, batch_first=True), thrice),
    "encoder": lambda: nn.TransformerEncoderLayer(6, 2, 200, batch_first=True),
    "bilinear": lambda: Fed(nn.Bilinear(6, 6, 30), lambda x: [x, x]),
    "weight norm": lambda: nn.utils.parametrizations.weight_norm(nn.Linear(6, 200)),
    "batch norm": lambda: Fed(
        normalised(nn.Conv1d(6, 70, 3, bias=False), nn.BatchNorm1d(70, affine=False)),
        lambda x: [x.mT],
    ),
    "deformable": lambda: Fed(
        DeformConv2d(6, 40, (1, 5), padding=(0, 2)),
        lambda x: [x.mT[:, :, None], x.mT[:, :5, None].repeat(1, 2, 1, 1)],
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", LAYERS)
def test_traced_layers_serve_several_sizes(name):
    calls = [rand(2, length, 6) for length in (5, 7, 4, 5)]
    file = io.BytesIO()
    with torch.no_grad():
        layer = LAYERS[name]().eval()
        torch.jit.save(torch.jit.trace(layer, calls[0], check_trace=False), file)
        model = rushlight.load(file.getvalue())
        for x in calls:
            assert_same(model(x), layer(x))


@pytest.mark.filterwarnings("ignore")
def test_float16_layers_keep_their_weights_small_and_share_them():
    layers = nn.Sequential(nn.Conv1d(64, 128, 3), nn.Flatten(), nn.Linear(128, 256)).half().eval()
    calls = [rand(batch, 64, 3).half() for batch in (2, 5, 1)]
    file = io.BytesIO()
    with torch.no_grad():
        torch.jit.save(torch.jit.trace(layers, calls[0]), file)
        model = rushlight.load(file.getvalue())
        for x in calls:
            assert_same(model(x), layers(x), 2**-8)
    # Packed, and perhaps as the file has them.
    assert model.weight_bytes < 2.2 * sum(weights.nbytes for weights in layers.parameters())
