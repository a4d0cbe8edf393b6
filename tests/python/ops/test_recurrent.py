"""RNN, GRU and LSTM."""

import numpy as np
import pytest
from layer_cases import Case, drawer

import rushlight

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
FUNCTIONS = {"RNN": 1, "GRU": 2, "LSTM": 3}


def layer_inputs(op, directions=1, steps=5, batch=3, hidden=7, dtype=np.float32, lengths=None):
    draw = drawer(hidden, dtype)
    rows = GATES[op] * hidden
    inputs = [
        draw(steps, batch, 6),
        draw(directions, rows, 6) / 3,
        draw(directions, rows, hidden) / hidden,
        draw(directions, 2 * rows),
        None if lengths is None else np.array(lengths, np.int32),
        draw(directions, batch, hidden),
    ]
    if op == "LSTM":
        inputs += [draw(directions, batch, hidden), draw(directions, 3 * hidden)]
    return inputs


def layer(op, inputs, **options):
    return Case(op, inputs, 3 if op == "LSTM" else 2, hidden_size=inputs[2].shape[2], **options)


@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("seed", range(12))
def test_options_in_combination(op, seed):
    rng = np.random.default_rng(seed)
    direction = ["forward", "reverse", "bidirectional"][seed % 3]
    batch = [1, 2, 7, 13][seed % 4]
    lengths = rng.integers(0, 6, batch) if rng.random() < 0.6 else None
    hidden = int(rng.choice([1, 3, 16, 37, 80]))
    inputs = layer_inputs(op, 1 + (seed % 3 == 2), 5, batch, hidden, lengths=lengths)
    for index in set(range(3, len(inputs))) - {4}:
        inputs[index] = inputs[index] if rng.random() < 0.7 else None
    options = {"direction": direction, "constant": (1, 2, 3) if rng.random() < 0.5 else ()}
    if rng.random() < 0.4:
        options["clip"] = 0.8
    if op != "RNN":
        options["input_forget" if op == "LSTM" else "linear_before_reset"] = int(rng.integers(2))
    layer(op, inputs, **options).matches_onnx_runtime()


@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize(
    ("name", "alphas", "betas"),
    [
        ("Relu", 0, 0),
        ("Softsign", 0, 0),
        ("Softplus", 0, 0),
        ("LeakyRelu", 1, 0),
        ("ThresholdedRelu", 1, 0),
        ("Elu", 1, 0),
        ("HardSigmoid", 1, 1),
        ("Affine", 1, 1),
        ("ScaledTanh", 1, 1),
    ],
)
def test_activations_with_their_parameters(op, name, alphas, betas):
    names = ["Sigmoid", name, "Tanh"][op == "RNN" :][: FUNCTIONS[op]]
    options = {"activations": names * 2, "direction": "bidirectional"}
    if alphas:
        options["activation_alpha"] = [0.3, 0.6]
    if betas:
        options["activation_beta"] = [0.4, 0.2]
    case = layer(op, layer_inputs(op, 2), **options)
    expected = case.onnx_runtime()
    case.expect(*expected)
    doubles = layer(op, layer_inputs(op, 2, dtype=np.float64), **options)
    doubles.expect(*(array.astype(np.float64) for array in expected), tolerance=5e-5)


@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("opset", [14, 22])
def test_float64_keeps_its_precision_with_the_batch_first(op, opset):
    inputs = layer_inputs(op, 2, dtype=np.float64)
    for index in {0, 5, 6} & set(range(len(inputs))):
        inputs[index] = inputs[index].swapaxes(0, 1)
    layer(op, inputs, opset=opset, direction="bidirectional", layout=1).matches_reference()


def test_the_first_opset_is_read():
    inputs = layer_inputs("LSTM")
    layer("LSTM", inputs, opset=1, output_sequence=1).expect(*layer("LSTM", inputs).onnx_runtime())


@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("batch", [1, 9])
def test_threads_change_no_bit(op, batch):
    case = layer(op, layer_inputs(op, batch=batch, hidden=330), constant=(1, 2, 3))
    for alone, shared in zip(case.run(threads=1), case.run(threads=3), strict=True):
        np.testing.assert_array_equal(alone, shared)
    case.matches_onnx_runtime()


def test_no_steps_leave_the_state_as_it_was():
    inputs = layer_inputs("LSTM", steps=0)
    layer("LSTM", inputs).expect(np.zeros((0, 1, 3, 7), np.float32), inputs[5], inputs[6])


@pytest.mark.parametrize(
    ("index", "wrong", "cause"),
    [
        (4, np.int32([5, 6, 1]), "length is 6, but must be from 0 to 5"),
        (4, np.int32([5, -1, 1]), "length is -1"),
        (4, np.int32([5]), r"sequence lengths is \[1\], but must be \[3\]"),
        (2, np.zeros((1, 27, 7), np.float32), r"is \[1,27,7\], but must be \[1,28,7\]"),
        (6, np.zeros((1, 2, 7), np.float32), "initial memory"),
        (7, np.zeros((1, 20), np.float32), "peepholes"),
    ],
)
def test_inputs_that_do_not_fit_are_named(index, wrong, cause):
    inputs = layer_inputs("LSTM")
    inputs[index] = wrong
    with pytest.raises(rushlight.BadInputError, match=cause):
        layer("LSTM", inputs).run()
