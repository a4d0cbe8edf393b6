import random

import pytest
import torch
from harness import (
    FLOATS,
    Program,
    check,
    check_dtypes,
    check_exported,
    check_fails,
    check_sizes,
    check_views,
    rand,
)

GATES = {"rnn_tanh": 1, "rnn_relu": 1, "gru": 3, "lstm": 4}
INPUTS, HIDDEN = 3, 5


def stack(name, layers=1, both=False, biased=True, projected=0, batch=4, dtype=torch.float32):
    directions, rows, shown = 1 + both, GATES[name] * HIDDEN, projected or HIDDEN
    shapes = []
    for index in range(layers * directions):
        shapes += [(rows, INPUTS if index < directions else shown * directions), (rows, shown)]
        shapes += [(rows,)] * 2 * biased + [(projected, HIDDEN)] * bool(projected)
    state, memory = (rand(layers * directions, batch, n, dtype=dtype) for n in (shown, HIDDEN))
    return {
        "h": [state, memory] if name == "lstm" else state,
        "w": [rand(*shape, dtype=dtype) / 2 for shape in shapes],
        "biased": biased,
        "layers": layers,
        "both": both,
    }


def draw(seed, name):
    pick = random.Random(seed).choice
    dtype = FLOATS[seed % 2]
    projected = 2 * (name == "lstm" and seed % 3 == 0)
    return {
        "x": rand(4, 4, INPUTS, dtype=dtype),
        "lengths": torch.tensor(sorted((pick([1, 2, 3, 4]) for _ in range(4)), reverse=True)),
        "batch_first": pick([False, True]),
        **stack(name, pick([1, 2]), seed % 4 != 1, pick([False, True]), projected, dtype=dtype),
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", GATES)
def test_layers_on_padded_and_on_packed_sequences(name):
    source = f"""
        padded = torch.{name}(x, h, w, biased, layers, 0.5, False, both, batch_first)
        rows, sizes = torch._pack_padded_sequence(x, lengths, batch_first)
        packed = torch.{name}(rows, sizes, h, w, biased, layers, 0.0, True, both)
        again = torch._pad_packed_sequence(packed[0], sizes, batch_first, 7, 6)
        return padded, packed, sizes, again
    """
    program = Program(source, **draw(0, name))
    for seed in range(8):
        program.check(**draw(seed, name))


@pytest.mark.parametrize("name", GATES)
def test_cells(name):
    state = "[h[0][0], h[1][0]]" if name == "lstm" else "h[0]"
    call = f"torch.{name}_cell(x, {state}, w[0], w[1]"
    source = f"{call}, w[2], w[3]), {call}), {call}, None, w[3]), {call}, w[2])"
    check_dtypes(
        source, lambda t: {"x": rand(4, INPUTS, dtype=t), **stack(name, dtype=t)}, FLOATS[:2]
    )


LSTM = "torch.lstm(x, h, w, biased, layers, 0.0, False, both, False)"


@pytest.mark.parametrize("projected", [0, 2])
def test_lengths_and_batches_vary(projected):
    def make(n):
        batch = 1 + n % 3
        return {"x": rand(n, batch, INPUTS), **stack("lstm", 1, True, True, projected, batch)}

    check_sizes(LSTM, make)


def test_views():
    check_views(LSTM.replace("lstm", "gru"), x=rand(6, 4, INPUTS), **stack("gru"))


def test_dropout_lies_between_the_layers():
    source = "torch.gru(x, h, w, biased, layers, 1.0, True, both, False)"
    check(source, x=rand(6, 4, INPUTS), **stack("gru", layers=2))


def test_packing_sequences_of_any_rank_and_type():
    source = """
        rows, sizes = torch._pack_padded_sequence(x, lengths, False)
        return rows, torch._pad_packed_sequence(rows, sizes, True, 0, 0)
    """
    for x in (rand(5, 3, dtype=torch.int64), rand(4, 3, 2, 2)):
        check(source, x=x, lengths=torch.tensor([4, 2, 2]))


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    weights = stack("lstm")
    source = "torch.lstm(x, h, w, True, 1, 0.0, False, False, False)"
    check_exported(
        source, decompose=decompose, x=rand(2, 4, INPUTS), h=weights["h"], w=weights["w"]
    )


@pytest.mark.parametrize(
    "call",
    [
        "gru(x, h, w[:3], True, 1, 0.0, False, False, False)",
        "gru(x, h, w, True, 2, 0.0, False, False, False)",
        "gru(x, h[:, :2], w, True, 1, 0.0, False, False, False)",
        "gru(x.double(), h, w, True, 1, 0.0, False, False, False)",
        "lstm(x, [h], w, True, 1, 0.0, False, False, False)",
        "lstm_cell(x[0], [h[0], h[0]], w[0], w[1])",
        "_pack_padded_sequence(x, torch.tensor([1, 2, 3, 4]), False)",
        "_pack_padded_sequence(x, torch.tensor([3, 2, 1, 0]), False)",
        "_pack_padded_sequence(x, torch.tensor([3, 2]), False)",
        "_pad_packed_sequence(x[0], torch.tensor([3, 1]), False, 0, 1)",
    ],
)
def test_bad_arguments_are_refused(call):
    check_fails(f"torch.{call}", x=rand(6, 4, INPUTS), **stack("gru"))
