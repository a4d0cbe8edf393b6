"""Rushlight runs neural networks on the device.

model = rushlight.load("model.onnx", threads=2)
(mask,) = model.run({"image": array})
"""

from rushlight import _core
from rushlight._errors import (
    BadInputError,
    CancelledError,
    DamagedError,
    DeviceError,
    Error,
    InternalError,
    LimitError,
    NotAModelError,
    NotFoundError,
    OutOfMemoryError,
    UnsupportedError,
)
from rushlight._load import load
from rushlight._model import Model, Port, Step

__version__: str = _core.version

__all__ = [
    "BadInputError",
    "CancelledError",
    "DamagedError",
    "DeviceError",
    "Error",
    "InternalError",
    "LimitError",
    "Model",
    "NotAModelError",
    "NotFoundError",
    "OutOfMemoryError",
    "Port",
    "Step",
    "UnsupportedError",
    "__version__",
    "load",
]
