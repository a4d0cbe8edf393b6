"""Every convolutional benchmark model, in every format, at several sizes and batches."""

import numpy as np
import pytest

import rushlight
from bench.accuracy import TOLERANCE, relative_error
from bench.catalog import CONV_NETS, INPUT_NAME
from bench.export import ensure_onnx, ensure_saved, network_of
from bench.formats import arrays
from bench.networks.seeding import pictures
from bench.networks.u2net import u2net, u2netp
from bench.pytorch import run_eager

ODD_SIZES = [(193, 257), (67, 45)]
BATCHES = [1, 3]


@pytest.fixture(scope="module", params=CONV_NETS)
def model(request):
    return CONV_NETS[request.param]


@pytest.fixture(scope="module")
def cases(model):
    """Inputs with PyTorch's outputs. The first has the shape of the fixed exports."""
    found = []
    for size in [(model.side, model.side), *ODD_SIZES]:
        images = pictures((max(BATCHES), model.channels, *size))
        outputs = run_eager(network_of(model), images)
        found += [(images[-batch:], [output[-batch:] for output in outputs]) for batch in BATCHES]
    return found


@pytest.mark.parametrize("sizing", ["fixed", "dynamic"])
def test_matches_pytorch_with_the_same_bits_on_one_and_two_threads(
    model, cases, exporter, sizing, assert_matches_pytorch
):
    path = ensure_onnx(model, exporter, sizing)
    one_thread, two_threads = rushlight.load(path, threads=1), rushlight.load(path, threads=2)
    for image, expected in cases if sizing == "dynamic" else cases[:1]:
        inputs = {INPUT_NAME: image.numpy()}
        outputs = one_thread.run(inputs)
        assert_matches_pytorch(outputs, expected, network_of(model), image)
        for output, threaded in zip(outputs, two_threads.run(inputs), strict=True):
            np.testing.assert_array_equal(threaded.view(np.uint32), output.view(np.uint32))


@pytest.mark.parametrize("form", CONV_NETS["u2net"].formats)
def test_matches_pytorch_from_its_own_formats(model, cases, form, assert_matches_pytorch):
    """The last call returns to the first shape, after others have been recorded."""
    loaded = rushlight.load(ensure_saved(model, form, "fixed"), threads=2)
    other_shapes = [] if form == "exported" else [cases[2], cases[5]]
    for image, expected in [cases[0], *other_shapes, cases[0]]:
        assert_matches_pytorch(arrays(loaded(image.numpy())), expected, network_of(model), image)


def test_outputs_depend_on_the_input_far_beyond_the_tolerance(cases):
    """A network whose activations had died or saturated would match whatever the engine did."""
    _, outputs = cases[1]
    for output in outputs:
        assert relative_error([output[0]], [output[1]]) > 100 * TOLERANCE


@pytest.mark.parametrize(("architecture", "millions"), [(u2net, 44.0), (u2netp, 1.13)])
def test_u2net_has_the_published_number_of_parameters(architecture, millions):
    count = sum(parameter.numel() for parameter in architecture().parameters())
    assert count / 1e6 == pytest.approx(millions, rel=2e-3)


def test_both_heads_of_resnet18_give_one_answer():
    image = pictures((2, 3, 64, 64))
    linear, convolution = (
        run_eager(network_of(CONV_NETS[name]), image) for name in ("resnet18", "resnet18_conv_head")
    )
    assert relative_error(convolution, linear) < 1e-5
