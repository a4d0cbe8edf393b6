"""Norms and softmax, against their formulas in float64."""

import numpy as np
import pytest
from layer_cases import Case, drawer

import rushlight

EPSILON = float(np.float32(1e-5))
each_type = pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])


def standardised(x, axes):
    x = x.astype(np.float64)
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + EPSILON)


def against_channels(parameter, x):
    """Lines a parameter up with the second axis on."""
    return parameter.astype(np.float64).reshape(
        parameter.shape + (1,) * (x.ndim - 1 - parameter.ndim)
    )


@each_type
@pytest.mark.parametrize(
    ("shape", "parameters", "options"),
    [
        ((2, 3, 4, 5), (3,), {"opset": 15}),
        ((2, 3), (3,), {"opset": 9}),
        ((6,), (1,), {"opset": 15}),
        ((0, 3, 4), (3,), {"opset": 15}),
        ((2, 3, 4), (3,), {"opset": 1, "is_test": 1, "consumed_inputs": [0, 0, 0, 1, 1]}),
        ((2, 3, 4), (3,), {"opset": 6, "is_test": 1, "spatial": 0}),
        ((2, 3, 4, 5), (3, 4, 5), {"opset": 7, "spatial": 0}),
        ((2, 3), (3,), {"opset": 7, "spatial": 0}),
    ],
)
def test_batch_norm(dtype, shape, parameters, options):
    draw = drawer(0, dtype)
    x, given = draw(*shape), [*draw(3, *parameters), 1 + abs(draw(*parameters))]
    scale, shift, mean, variance = (against_channels(p, x) for p in given)
    expected = (x - mean) / np.sqrt(variance + EPSILON) * scale + shift
    Case("BatchNormalization", [x, *given], **options).expect(expected.astype(dtype))


@each_type
def test_batch_norm_in_training_keeps_the_statistics_type(dtype):
    draw = drawer(1, dtype)
    x, (scale, shift) = draw(2, 3, 4), draw(2, 3)
    mean, variance = drawer(2)(2, 3)
    y = standardised(x, (0, 2)) * scale[:, None] + shift[:, None]
    wide = x.astype(np.float64)
    inputs = [x, scale, shift, mean, variance]
    Case("BatchNormalization", inputs, 3, 15, training_mode=1, momentum=0.75).expect(
        y.astype(dtype),
        (0.75 * mean + 0.25 * wide.mean((0, 2))).astype(np.float32),
        (0.75 * variance + 0.25 * wide.var((0, 2))).astype(np.float32),
    )


@each_type
@pytest.mark.parametrize("shape", [(2, 6, 5), (1, 6, 2, 3, 4)])
@pytest.mark.parametrize(
    ("op", "opset", "groups", "parameters"),
    [
        ("InstanceNormalization", 1, 6, 6),
        ("GroupNormalization", 18, 2, 2),
        ("GroupNormalization", 21, 3, 6),
    ],
)
def test_norms_over_groups(dtype, shape, op, opset, groups, parameters):
    draw = drawer(3, dtype)
    x, given = draw(*shape), draw(2, parameters)
    scale, shift = (against_channels(p.repeat(6 // parameters), x) for p in given)
    expected = standardised(x.reshape(shape[0], groups, -1), 2).reshape(shape) * scale + shift
    options = {"num_groups": groups} if op == "GroupNormalization" else {}
    Case(op, [x, *given], opset=opset, **options).expect(expected.astype(dtype))


@each_type
@pytest.mark.parametrize(
    ("axis", "scale", "shift"),
    [
        (-1, (5,), (5,)),
        (1, (4, 1), ()),
        (0, (1, 1, 5), (3, 4, 5)),
        (2, (4, 5), (5,)),
        (-1, (5,), (3, 1, 1)),
    ],
)
def test_layer_norms_with_any_parameters(dtype, axis, scale, shift):
    draw = drawer(4, dtype)
    x, scale, shift = draw(3, 4, 5), draw(*scale), draw(*shift)
    axes = tuple(range(axis % 3, 3))
    wide = x.astype(np.float64)
    Case("LayerNormalization", [x, scale, shift], 3, axis=axis).expect(
        (standardised(x, axes) * scale + shift).astype(dtype),
        wide.mean(axes, keepdims=True).astype(np.float32),
        ((wide.var(axes, keepdims=True) + EPSILON) ** -0.5).astype(np.float32),
    )
    rms = np.sqrt((wide**2).mean(axes, keepdims=True) + EPSILON)
    Case("RMSNormalization", [x, scale], 1, 23, axis=axis).expect((x / rms * scale).astype(dtype))


def test_an_rms_norm_has_the_type_of_its_scale():
    Case("RMSNormalization", [drawer(5, np.float16)(2, 9), drawer(6)(9)], 1, 23).matches_reference()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_layer_norm_refuses_an_axis_that_is_out_of_range(dtype):
    with pytest.raises(rushlight.Error, match="2"):
        Case("LayerNormalization", [np.ones((2, 3), dtype), np.ones(3, dtype)], axis=2).run()


@each_type
@pytest.mark.parametrize("p", [1, 2])
def test_lp_norm_of_zeros_and_of_extremes(dtype, p):
    x = drawer(7, dtype)(4, 5)
    x[0] = 0
    x[1] *= np.finfo(dtype).max / 4
    x[2] *= np.finfo(dtype).tiny * 1000
    Case("LpNormalization", [x], p=p).matches_reference()
    Case("LpNormalization", [x.T], p=p, axis=-2).matches_reference()


@each_type
@pytest.mark.parametrize("axes", [(0, 2, 3), (-1,), (1, 2)])
def test_mean_variance_norm_with_a_large_mean(dtype, axes):
    x = drawer(8, dtype)(2, 3, 4, 5) + dtype(20)
    wide = x.astype(np.float64)
    expected = (wide - wide.mean(axes, keepdims=True)) / (
        wide.std(axes, keepdims=True) + np.float32(1e-9)
    )
    Case("MeanVarianceNormalization", [x], axes=axes).expect(expected.astype(dtype))


@each_type
@pytest.mark.parametrize(
    ("opset", "axis", "axes"), [(1, 1, (1, 2)), (11, -3, (0, 1, 2)), (13, 1, 1)]
)
def test_softmax(dtype, opset, axis, axes):
    x = drawer(9, dtype)(2, 3, 4)
    powers = np.exp(x.astype(np.float64))
    expected = powers / powers.sum(axes, keepdims=True)
    Case("Softmax", [x], 1, opset, axis=axis).expect(expected.astype(dtype))
    Case("LogSoftmax", [x], 1, opset, axis=axis).expect(np.log(expected).astype(dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_log_probability_near_zero_keeps_its_digits(dtype):
    x = np.array([[50, 0, -np.inf], [3, 3, -np.inf], [0, np.nan, 1], [0, np.inf, 1]], dtype)
    expected = [[-np.exp(-50), -50, -np.inf], [-np.log(2), -np.log(2), -np.inf]]
    expected += [[np.nan] * 3] * 2
    np.testing.assert_allclose(Case("LogSoftmax", [x]).run()[0], expected, rtol=1e-6)
