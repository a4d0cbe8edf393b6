"""What it means for an answer to match PyTorch's."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TOLERANCE = 1e-4


def relative_error(outputs: Sequence[Array], expected: Sequence[Array]) -> float:
    """The worst difference in any output, as a share of that output's largest magnitude.

    A wrong shape or a NaN counts as infinitely wrong.
    """
    if [output.shape for output in outputs] != [output.shape for output in expected]:
        return math.inf
    return max(map(_relative_error, outputs, expected))


def _relative_error(output: Array, expected: Array) -> float:
    difference = float(np.abs(output.astype(np.float64) - expected).max(initial=0))
    if difference == 0:
        return 0.0
    magnitude = float(np.abs(expected).max())
    return difference / magnitude if magnitude > 0 and math.isfinite(difference) else math.inf
