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

import rushlight


def draw(seed, axes, transposed):
    pick = random.Random(seed).choice
    groups, inputs, outputs = pick([1, 1, 2, 3]), pick([1, 2, 5]), pick([1, 3, 6])
    kernel, stride, dilation = ([pick([1, 2, 3]) for _ in range(axes)] for _ in range(3))
    channels = (groups * inputs, outputs) if transposed else (groups * outputs, inputs)
    return {
        "x": rand(*pick([[], [1], [2]]), groups * inputs, *(pick([7, 8]) for _ in range(axes))),
        "w": rand(*channels, *kernel),
        "b": pick([None, rand(groups * outputs)]),
        "stride": stride,
        "padding": [pick([0, 1, 2]) for _ in range(axes)],
        "dilation": dilation,
        "extra": [pick(range(step)) for step in stride],
        "groups": groups,
    }


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize(
    "call",
    [
        "conv{}d(x, w, b, stride, padding, dilation, groups)",
        "conv{}d(x, w, b, 1, 'same', dilation, groups)",
        "conv{}d(x, w, b, stride, 'valid', dilation, groups)",
        "conv_transpose{}d(x, w, b, stride, padding, extra, groups, dilation)",
    ],
)
def test_convolutions_of_any_geometry(call, axes):
    calls = [draw(seed, axes, "transpose" in call) for seed in range(6)]
    program = Program("torch." + call.format(axes), **calls[0] | {"b": None})
    for arguments in calls:
        program.check(**arguments)


@pytest.mark.parametrize("transposed", [False, True])
def test_the_general_spellings(transposed):
    common = f"x, w, b, [2, 1], [1], [1, 2], {transposed}, [1, 0], 2"
    check(
        f"""torch.convolution({common}), torch._convolution({common}, False, False, True),
        torch._convolution({common}, False, False, True, True)""",
        x=rand(2, 4, 6, 7),
        w=rand(4, 2, 3, 2),
        b=rand(4),
    )


def test_rarer_spellings():
    check(
        "torch._convolution_mode(x, w, b, [1], 'same', [1], 1), torch.conv_tbc(x, w, b, 1)",
        x=rand(5, 4, 4),
        w=rand(4, 4, 4),
        b=rand(4),
    )


def test_a_transposed_convolution_with_output_padding_doubles_the_size():
    check("torch.conv_transpose2d(x, w, None, 2, 1, 1)", x=rand(1, 3, 28, 28), w=rand(3, 6, 3, 3))


def test_types():
    def make(dtype):
        return {"x": rand(2, 3, 5, 5, dtype=dtype), "w": rand(4, 3, 2, 2, dtype=dtype)}

    check_dtypes("torch.conv2d(x, w)", make, (*FLOATS, torch.int32, torch.int8, torch.uint8))
    with pytest.raises(rushlight.UnsupportedError, match="int64"):
        check("torch.conv2d(x, w)", **make(torch.int64))


def test_views_sizes_and_empty_batches():
    weights = {"w": rand(4, 3, 3, 3), "b": rand(4)}
    check_views("torch.conv2d(x, w, b)", x=rand(2, 3, 5, 6), **weights)
    check_sizes(
        "torch.conv2d(x, w, b, 2, 1)",
        lambda n: {"x": rand(n % 3, 3, n, n + 1), **weights},
    )


def test_channels_last_goes_from_the_input_or_the_weight_to_the_result():
    check(
        """
        y, v = x.contiguous(memory_format=2), w.contiguous(memory_format=2)
        return [
            torch.conv2d(y, w).stride(),
            torch.conv2d(x, v).stride(),
            torch.conv2d(x.transpose(2, 3), w).stride(),
        ]
        """,
        x=rand(2, 3, 5, 6),
        w=rand(4, 3, 3, 3),
    )


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    check_exported(
        "F.conv2d(x, w, b, padding='same'), F.conv_transpose1d(x[0], w[0], stride=2)",
        decompose=decompose,
        x=rand(2, 3, 3, 6),
        w=rand(4, 3, 3, 2),
        b=rand(4),
    )


@pytest.mark.parametrize(
    "call",
    [
        "conv2d(x, w.double())",
        "conv2d(x[0, 0], w)",
        "conv2d(x, w[0, 0])",
        "conv2d(x[:, :2], w)",
        "conv2d(x, w[:0])",
        "conv2d(x, w, w[0, 0, 0])",
        "conv2d(x, w, None, [1, 1, 1])",
        "conv2d(x, w, None, 0)",
        "conv2d(x, w, None, 1, -1)",
        "conv2d(x, w, None, 1, 0, 9)",
        "conv2d(x, w, None, 1, 0, 1, 0)",
        "conv2d(x, w, None, 2, 'same')",
        "conv2d(x, w, None, 1, 'full')",
    ],
)
def test_bad_arguments_are_refused(call):
    check_fails(f"torch.{call}", x=rand(1, 3, 5, 5), w=rand(4, 3, 3, 3))
