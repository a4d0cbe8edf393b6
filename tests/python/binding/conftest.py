import pytest
from tiny_models import arithmetic_model

import rushlight


@pytest.fixture
def model():
    """(a, b) -> (sum, product), of shape [batch, 3]."""
    return rushlight.load(arithmetic_model())
