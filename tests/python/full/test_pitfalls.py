"""Small PyTorch programs of kinds that inference engines have been known to get wrong."""

from contextlib import suppress
from itertools import product
from math import prod

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import rushlight
from bench import saving
from bench.accuracy import relative_error
from bench.catalog import EXPORTERS
from bench.formats import FOR_MOBILE, FORMATS, arrays, file_name
from bench.networks.seeding import seeded
from bench.pytorch import export_onnx


class Unary(nn.Module):
    """TorchScript takes neither lambdas nor a varying number of arguments."""

    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Binary(Unary):
    def forward(self, a, b):
        return self.function(a, b)


class Each(nn.Module):
    """Puts every variant of a layer into one file."""

    def __init__(self, layers):
        super().__init__()
        self.layers = nn.ModuleList(layers)

    def forward(self, x):
        outputs = []
        for layer in self.layers:
            outputs.append(layer(x))
        return outputs


def noise(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def each(make, shape, **choices):
    """A layer with seeded weights for every combination of `choices` that PyTorch accepts."""

    def layers():
        for values in product(*choices.values()):
            with suppress(RuntimeError, ValueError):
                layer = make(**dict(zip(choices, values, strict=True)))
                layer(torch.ones(shape))
                yield layer

    network = seeded(lambda: Each(layers()), shape)
    assert len(network.layers) >= prod(map(len, choices.values())) / 3
    return network


def agrees(output, expected):
    return output.dtype == expected.dtype and relative_error([output], [expected]) < 1e-5


def outputs_checked(form, folder, program, inputs):
    """Runs a module or function in Rushlight, and returns its outputs if they are PyTorch's."""
    wrap = Unary if len(inputs) == 1 else Binary
    network = (program if isinstance(program, nn.Module) else wrap(program)).eval()
    arguments = saving.as_arrays(inputs)
    expected = saving.run(network, arguments)
    if form in EXPORTERS:
        path = folder / "program.onnx"
        export_onnx(network, {f"input{index}": x for index, x in enumerate(inputs)}, path, form)
    else:
        path = folder / file_name("program", form)
        saving.Saver(network, inputs).save(form, path)

    model = rushlight.load(path)
    for _ in range(2):  # recorded, then replayed
        outputs = arrays(model(*arguments))
        pairs = zip(outputs, expected, strict=True)
        assert [index for index, pair in enumerate(pairs) if not agrees(*pair)] == []
    return outputs


@pytest.fixture(params=[*EXPORTERS, *FORMATS])
def run_checked(request, tmp_path):
    """For a known case, in every format. Returns the one output."""
    return lambda program, *inputs: outputs_checked(request.param, tmp_path, program, inputs)[0]


@pytest.fixture(params=FORMATS)
def check_kind(request, tmp_path):
    """For all of a case's kind. tests/python/ops/test_pitfall_kinds.py does the same for ONNX."""
    return lambda program, *inputs: outputs_checked(request.param, tmp_path, program, inputs)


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
    run_checked(nn.Upsample(**options), noise(1, 3, 14, 13))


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
    def plus_its_relu(y):
        return y + torch.relu(y)

    image = noise(1, 3, 9, 9)
    network = seeded(lambda: nn.Sequential(nn.Conv2d(3, 8, 3), Unary(plus_its_relu)), image.shape)
    assert run_checked(network, image).min() < 0


def test_add_honours_alpha(run_checked):
    def program(a, b):
        return torch.add(a, b, alpha=3)

    a, b = noise(2, 5), noise(2, 5, seed=1)
    np.testing.assert_allclose(run_checked(program, a, b), a + 3 * b, atol=1e-6)


def test_a_row_is_broadcast_over_a_matrix(run_checked):
    def program(matrix, row):
        return matrix + row

    run_checked(program, noise(2, 3), noise(1, 3, seed=1))


def test_a_backward_slice_reaches_the_first_element(run_checked):
    def program(x):
        return x.flip(0)[1::2]

    assert run_checked(program, torch.arange(10.0)).tolist() == [8, 6, 4, 2, 0]


def test_reducing_an_empty_tensor_gives_an_empty_tensor(run_checked):
    def program(x):
        return x.amax(dim=1)

    assert run_checked(program, torch.zeros(0, 4)).shape == (0,)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_every_geometry_of_a_transposed_convolution(check_kind, rank):
    shape = (1, 4, *(7, 6, 3)[:rank])
    layer = getattr(nn, f"ConvTranspose{rank}d")
    geometries = [(3, 2, 1, 1), (2, 3, 0, 2), (4, 2, 2, 0), (1, 2, 0, 1), (3, 1, 1, 0)]
    if rank == 2:
        geometries.append(((3, 2), (2, 3), (0, 1), (1, 2)))
    network = each(
        lambda geometry, spread: layer(4, 6, *geometry, groups=spread, dilation=spread),
        shape,
        geometry=geometries,
        spread=[1, 2],
    )
    check_kind(network, noise(*shape))


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_every_divisor_at_the_edge_of_an_average_pool(check_kind, rank):
    shape = (1, 2, *(8, 5, 4)[:rank])
    layer = getattr(nn, f"AvgPool{rank}d")
    network = each(
        lambda window, **options: layer(*window, **options),
        shape,
        window=[(3, 2, 1), (2, 2, 1), (3, 3, 0), (4, 3, 2)],
        ceil_mode=[False, True],
        count_include_pad=[False, True],
    )
    network.layers.append(getattr(nn, f"AdaptiveAvgPool{rank}d")(3))
    if rank > 1:
        network.layers.append(layer(3, 2, 1, ceil_mode=True, divisor_override=5))
    check_kind(network, noise(*shape))


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_every_output_size_of_a_max_pool(check_kind, rank):
    shape = (1, 2, *(11, 6, 5)[:rank])
    layer = getattr(nn, f"MaxPool{rank}d")
    network = each(
        lambda window, **options: layer(*window, **options),
        shape,
        window=[(2, 2, 0), (2, 2, 1), (3, 2, 1), (2, 3, 0), (3, None, 1)],
        dilation=[1, 2],
        ceil_mode=[False, True],
    )
    check_kind(network, noise(*shape) - 3)  # negative, so that padding with zeros would show


@pytest.mark.parametrize("shape", [(1, 2, 26), (1, 2, 26, 14), (1, 1, 6, 14, 5)], ids=len)
def test_every_rounding_of_resize_coordinates(check_kind, shape):
    linear = ["linear", "bilinear", "trilinear"][len(shape) - 3]
    network = each(
        lambda target, method: nn.Upsample(*target, *method),
        shape,
        target=[(64, None), (1, None), (46, None), (None, 1.7), (None, 0.6)],
        method=[("nearest",), ("nearest-exact",), (linear, False), (linear, True), ("bicubic",)],
    )
    check_kind(network, noise(*shape))


def test_every_absent_input_of_a_layer_and_its_norm(check_kind):
    layers = {
        "plain": lambda bias: nn.Conv2d(4, 4, 3, bias=bias),
        "depthwise": lambda bias: nn.Conv2d(4, 4, 3, groups=4, bias=bias),
        "transposed": lambda bias: nn.ConvTranspose2d(4, 4, 2, 2, groups=2, bias=bias),
        "linear": lambda bias: nn.Linear(6, 6, bias=bias),
    }
    norms = [
        lambda: nn.BatchNorm2d(4),
        lambda: nn.BatchNorm2d(4, affine=False),
        lambda: nn.GroupNorm(2, 4, affine=False),
    ]
    shape = (2, 4, 6, 6)
    network = each(
        lambda layer, bias, norm: nn.Sequential(layer(bias), norm()),
        shape,
        layer=layers.values(),
        bias=[False, True],
        norm=norms,
    )
    check_kind(network, noise(*shape) + 2)


class Tapped(nn.Module):
    """Uses a layer's result again after a follower that could be fused into the layer."""

    def __init__(self, layer, follower):
        super().__init__()
        self.layer, self.follower = layer, follower

    def forward(self, x):
        result = self.layer(x)
        return torch.stack([self.follower(result) + result, result])


def test_every_follower_leaves_a_second_consumer_its_value(check_kind):
    def square(x):
        return x @ x

    def doubled(x):
        return x + x

    shape = (1, 4, 6, 6)
    network = each(
        lambda layer, follower: Tapped(layer(), follower()),
        shape,
        layer=[
            lambda: nn.Conv2d(4, 4, 3),
            lambda: nn.Linear(6, 6),
            lambda: Unary(square),
            lambda: Unary(doubled),
        ],
        follower=[nn.ReLU, nn.Hardtanh, nn.SiLU, nn.GELU, lambda: nn.BatchNorm2d(4)],
    )
    check_kind(network, noise(*shape))


def test_an_activation_in_place_reaches_every_consumer_after_it_and_none_before(check_kind):
    def program(a, b):
        product = a @ b
        before, rows = product * 2, product[1:4]
        product.relu_()
        return before, rows * 2, product.t() * 2

    before, rows, _ = check_kind(program, noise(6, 6), noise(6, 6, seed=1))
    assert before.min() < 0
    assert rows.min() == 0


def test_rarely_used_arguments_of_arithmetic(check_kind):
    def program(a, b):
        return [
            torch.sub(a, b, alpha=3),
            torch.rsub(a, b, alpha=3),
            torch.add(a, 2, alpha=3),
            a.clone().add_(b, alpha=-0.5),
            torch.div(a, b, rounding_mode="floor"),
            torch.div(a, b, rounding_mode="trunc"),
            torch.addcmul(a, a, b, value=3),
            torch.addcdiv(a, a, b, value=3),
            torch.addmm(a, a, b, beta=0.5, alpha=3),
            torch.baddbmm(a[None], a[None], b[None], beta=2, alpha=-1),
            torch.round(a, decimals=1),
            torch.nan_to_num(torch.log(a), nan=7.0),
            torch.tril(a, diagonal=-2),
        ]

    check_kind(program, noise(5, 5), noise(5, 5, seed=1))


def test_rarely_used_arguments_of_reductions(check_kind):
    def program(x):
        return [
            x.sum(dim=[0, -1], keepdim=True, dtype=torch.float64),
            x.cumsum(1, dtype=torch.float64),
            x.softmax(0, dtype=torch.float64),
            torch.var(x, dim=[1], correction=2),
            x.std(dim=0, unbiased=False),
            torch.linalg.vector_norm(x, ord=3, dim=[1]),
            x.topk(2, dim=0, largest=False)[1],
            x.sort(dim=0, descending=True)[1],
            x.argmax(dim=0, keepdim=True),
        ]

    check_kind(program, noise(4, 5, 3))


def test_rarely_used_arguments_of_layers(check_kind):
    def attention(x):
        return functional.scaled_dot_product_attention(x, x, x, is_causal=True, scale=0.9)

    def layers():
        return [
            nn.GELU(approximate="tanh"),
            nn.Softplus(beta=2, threshold=1),
            nn.ELU(alpha=0.3),
            nn.LeakyReLU(-2.0),
            nn.Hardtanh(-0.2, 0.7),
            nn.LayerNorm([6, 6], eps=0.5),
            nn.BatchNorm2d(4, eps=0.5),
            nn.InstanceNorm2d(4, eps=0.5),
            nn.Conv2d(4, 4, 3, padding=2, padding_mode="circular"),
            nn.ConstantPad2d((1, -2, 0, 3), 2.5),
            nn.Upsample(scale_factor=1.7, mode="bilinear", recompute_scale_factor=True),
            Unary(attention),
        ]

    shape = (2, 4, 6, 6)
    check_kind(seeded(lambda: Each(layers()), shape), noise(*shape))


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("form", [form for form in FORMATS if form not in FOR_MOBILE])
def test_same_padding_of_an_even_kernel_is_larger_at_the_end(form, tmp_path):
    """optimize_for_mobile fails on padding that is given as a word."""
    image = noise(2, 4, 6, 6)
    layer = seeded(lambda: nn.Conv2d(4, 4, (2, 4), padding="same", dilation=(3, 1)), image.shape)
    outputs_checked(form, tmp_path, layer, (image,))


def test_every_bound_and_step_of_a_slice(check_kind):
    def program(x):
        return [x[5:2], x[-99:99:3], x[-3:], x[:-12], x[10:], x[1:-1:4], x[9::7], x[2:][1::2][:-1]]

    check_kind(program, torch.arange(10.0))


def test_every_broadcast_of_a_matrix(check_kind):
    def program(a, b):
        return [a + b[:1], a[:, :1] * b, a[:1] - b[:, :1], b[0] / a, a[1, 2] - b, a[:, None] + b]

    check_kind(program, noise(2, 3), noise(2, 3, seed=1))


def test_empty_tensors_pass_through_every_sort_of_operator(check_kind):
    def program(empty, full):
        return [
            empty.sum(0),
            empty.prod(),
            empty.softmax(1),
            empty @ full.t(),
            empty.t() @ empty,
            empty + full[0],
            torch.cat([empty, full]),
            full[empty[:, 0].long()],
        ]

    check_kind(program, torch.zeros(0, 4), noise(3, 4))
