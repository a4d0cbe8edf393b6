"""Every benchmark model, from each of PyTorch's own formats, against eager PyTorch."""

import pytest
from real_models import assert_agree

import rushlight
from bench.catalog import CONV_NETS, MODELS, TRANSFORMERS, read_arrays
from bench.engines import by_position
from bench.export import ensure_reference, ensure_saved, network_of
from bench.formats import arrays
from bench.networks.seeding import pictures
from bench.pytorch import run_eager

# Batch and length, and for a decoder the cached length.
TEXT_SIZES = {
    "minilm": [(1, 7), (3, 19), (2, 150), (1, 7)],
    "gpt2": [(1, 9, 0), (1, 1, 9), (3, 4, 15), (1, 1, 10)],
}


def every_format(names):
    return [(name, form) for name in names for form in MODELS[name].formats]


def assert_agree_on(examples, model, path):
    loaded = rushlight.load(path)
    for inputs in examples:
        outputs = arrays(loaded(*(tensor.numpy() for tensor in inputs)))
        assert_agree(outputs, run_eager(network_of(model), *inputs))


@pytest.mark.parametrize(("name", "form"), every_format(MODELS))
def test_matches_on_the_inputs_that_are_timed(name, form):
    model = MODELS[name]
    ensure_reference(model)
    inputs, expected = read_arrays(model.input_path), read_arrays(model.expected_path)
    loaded = rushlight.load(ensure_saved(model, form, model.sizing))
    run = by_position(loaded, list(inputs), model.steps)
    for _ in range(2):
        assert_agree(run(inputs), list(expected.values()))


@pytest.mark.parametrize(("name", "form"), every_format(TEXT_SIZES))
def test_one_file_serves_texts_of_every_length(name, form):
    model = TRANSFORMERS[name]
    examples = (network_of(model).example(*size).values() for size in TEXT_SIZES[name])
    assert_agree_on(examples, model, ensure_saved(model, form, "dynamic"))


@pytest.mark.parametrize("name", CONV_NETS)
def test_one_pt2_serves_pictures_of_every_size(name):
    model = CONV_NETS[name]
    sizes = [(1, 193, 257), (3, 160, 131), (2, model.side, model.side)]
    examples = ([pictures((batch, model.channels, *sides))] for batch, *sides in sizes)
    assert_agree_on(examples, model, ensure_saved(model, "exported", "dynamic"))
