"""The two losses."""

import numpy as np
import pytest
from layer_cases import Case, drawer

import rushlight


@pytest.mark.parametrize("op", ["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
@pytest.mark.parametrize(("rest", "weighted"), [((), True), ((2, 3), False), ((4,), True)])
def test_float64_losses_with_an_ignored_class(op, reduction, rest, weighted):
    draw = drawer(0, np.float64)
    classes = np.random.default_rng(0).integers(0, 5, (6, *rest), np.int32)
    classes[1] = -100
    inputs = [draw(6, 5, *rest), classes, *([abs(draw(5))] if weighted else [])]
    Case(op, inputs, reduction=reduction, ignore_index=-100).matches_reference()


def test_an_ignored_sample_may_hold_anything():
    logarithms = np.float32([[np.nan, -np.inf], [-1, -2]])
    case = Case("NegativeLogLikelihoodLoss", [logarithms, [7, 1]], ignore_index=7)
    case.expect(np.float32(2))


def test_a_class_that_does_not_exist_is_an_error():
    with pytest.raises(rushlight.BadInputError, match="index 3"):
        Case("SoftmaxCrossEntropyLoss", [drawer(0)(2, 3), [0, 3]]).run()
