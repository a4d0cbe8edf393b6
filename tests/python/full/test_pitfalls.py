"""Small PyTorch programs of kinds that inference engines have been known to get wrong."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import rushlight
from bench.accuracy import relative_error
from bench.networks.seeding import seeded
from bench.pytorch import export_onnx, run_eager


class Program(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def noise(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


@pytest.fixture
def run_checked(exporter, tmp_path):
    """Runs a module or function in Rushlight, checks it against PyTorch, and returns its output."""

    def run(program, *inputs):
        network = (program if isinstance(program, nn.Module) else Program(program)).eval()
        named = {f"input{index}": tensor for index, tensor in enumerate(inputs)}
        path = tmp_path / "program.onnx"
        export_onnx(network, named, path, exporter)
        (output,) = rushlight.load(path).run({name: x.numpy() for name, x in named.items()})
        (expected,) = run_eager(network, *inputs)
        assert output.shape == expected.shape
        assert relative_error([output], [expected]) < 1e-5
        return output

    return run


def test_transposed_convolution_honours_padding_and_output_padding(run_checked):
    image = noise(1, 3, 28, 28)
    layer = seeded(
        lambda: nn.ConvTranspose2d(3, 6, 3, stride=2, padding=1, output_padding=1), image.shape
    )
    assert run_checked(layer, image).shape == (1, 6, 56, 56)


def test_average_pool_counts_padding_but_not_the_overhang_of_ceil_mode(run_checked):
    pool = nn.AvgPool2d(3, stride=2, padding=1, ceil_mode=True, count_include_pad=True)
    output = run_checked(pool, torch.arange(1.0, 17.0).reshape(1, 1, 4, 4))
    expected = [[1.5556, 3.3333, 2], [6.3333, 11, 6], [4.5, 7.5, 4]]
    np.testing.assert_allclose(output[0, 0], expected, atol=1e-4)


def test_max_pool_in_ceil_mode_keeps_the_partial_window(run_checked):
    pool = nn.MaxPool2d(2, stride=2, ceil_mode=True)
    assert run_checked(pool, noise(1, 2, 23, 23)).shape == (1, 2, 12, 12)


def test_max_pool_in_ceil_mode_drops_a_window_that_starts_in_the_padding(run_checked):
    pool = nn.MaxPool2d(2, stride=2, padding=1, ceil_mode=True)
    assert run_checked(pool, noise(1, 2, 5, 5)).shape == (1, 2, 3, 3)


def test_nearest_resize_rounds_a_whole_coordinate_to_itself(run_checked):
    ramp = torch.arange(26.0).reshape(1, 1, 26)
    assert run_checked(nn.Upsample(size=64, mode="nearest"), ramp)[0, 0, 32] == 13


@pytest.mark.parametrize(
    "options",
    [
        {"size": (9, 31), "mode": "nearest"},
        {"size": (9, 31), "mode": "bilinear"},
        {"size": (9, 31), "mode": "bilinear", "align_corners": True},
        {"scale_factor": 1.7, "mode": "bilinear"},
        {"scale_factor": 2, "mode": "bicubic"},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_resize_samples_where_pytorch_does(run_checked, options):
    run_checked(lambda x: functional.interpolate(x, **options), noise(1, 3, 14, 13))


def test_batch_norm_after_a_convolution_without_bias_keeps_its_mean(run_checked):
    image = noise(1, 3, 9, 9)
    network = seeded(
        lambda: nn.Sequential(nn.Conv2d(3, 8, 3, bias=False), nn.BatchNorm2d(8)), image.shape
    )
    network[1].running_mean += 2
    run_checked(network, image)


def test_a_product_with_a_second_consumer_is_not_clamped(run_checked):
    def program(x):
        product = x @ x
        return product + torch.relu(product)

    assert run_checked(program, noise(8, 8)).min() < 0


def test_a_convolution_with_a_second_consumer_is_not_clamped(run_checked):
    image = noise(1, 3, 9, 9)
    network = seeded(
        lambda: nn.Sequential(nn.Conv2d(3, 8, 3), Program(lambda y: y + torch.relu(y))), image.shape
    )
    assert run_checked(network, image).min() < 0


def test_add_honours_alpha(run_checked):
    run_checked(lambda a, b: torch.add(a, b, alpha=3), noise(2, 5), noise(2, 5, seed=1))


def test_a_row_is_broadcast_over_a_matrix(run_checked):
    run_checked(torch.add, noise(2, 3), noise(1, 3, seed=1))


def test_a_backward_slice_reaches_the_first_element(run_checked):
    assert run_checked(lambda x: x.flip(0)[1::2], torch.arange(10.0)).tolist() == [8, 6, 4, 2, 0]


def test_reducing_an_empty_tensor_gives_an_empty_tensor(run_checked):
    assert run_checked(lambda x: x.amax(dim=1), torch.zeros(0, 4)).shape == (0,)
