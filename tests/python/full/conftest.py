"""Holds Rushlight against live PyTorch."""

import copy

import pytest

# Before rushlight: conda's PyTorch needs a newer libstdc++ than the system's, and the first wins.
import torch

from bench.accuracy import TOLERANCE, relative_error
from bench.catalog import EXPORTERS
from bench.pytorch import run_eager

ILL_CONDITIONED_TOLERANCE = 1e-3


@pytest.fixture(params=EXPORTERS)
def exporter(request):
    return request.param


@pytest.fixture(scope="session")
def assert_matches_pytorch():
    """Allows 1e-4 of each output's largest magnitude, or 1e-3 where float32 itself is that bad."""

    def check(outputs, expected, network, image):
        assert [(o.shape, o.dtype) for o in outputs] == [(e.shape, e.dtype) for e in expected]
        error = relative_error(outputs, expected)
        if error <= TOLERANCE:
            return
        exact = run_eager(copy.deepcopy(network).to(torch.float64), image.double())
        pytorch_error = relative_error(expected, exact)
        allowed = ILL_CONDITIONED_TOLERANCE if pytorch_error > TOLERANCE else TOLERANCE
        assert error <= allowed, (
            f"off by {error:.1e} for input {list(image.shape)}, "
            f"where PyTorch is {pytorch_error:.1e} from its own float64"
        )

    return check
