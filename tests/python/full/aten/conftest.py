import zlib

import pytest
import torch


@pytest.fixture(autouse=True)
def _seeded(request):
    """Each test draws the same numbers in every run, whichever others run."""
    torch.default_generator.manual_seed(zlib.crc32(request.node.name.encode()))
