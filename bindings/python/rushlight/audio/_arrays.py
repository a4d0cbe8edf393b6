"""Signals and complex numbers as the engine takes and gives them."""

import threading
from typing import Any

import numpy as np

from rushlight import _core
from rushlight._errors import BadInputError
from rushlight._tensors import Array, input_tensor, to_array


def samples_of(signal: Any, what: str = "y") -> _core.Value:
    """Integers are refused, as librosa does: they are most likely PCM that is not scaled."""
    tensor = input_tensor(signal, what)
    if "float" not in tensor.dtype:
        raise BadInputError(
            f"{what} holds {tensor.dtype}. Pass floats from -1 to 1; divide int16 by 32768."
        )
    return tensor


def pairs_of(numbers: Any, what: str) -> _core.Value:
    array = np.asarray(numbers)
    if array.dtype.kind not in "biufc":
        raise BadInputError(f"{what} holds {array.dtype}. Pass numbers.")
    return input_tensor(np.stack([array.real, array.imag], axis=-1), what)


def as_complex(pairs: _core.Value) -> Array:
    array = to_array(pairs)
    return array.view(np.result_type(array.dtype, np.complex64))[..., 0]


def moved(array: Any, source: int, destination: int) -> Array:
    try:
        return np.moveaxis(np.asarray(array), source, destination)
    except (ValueError, TypeError) as error:
        raise BadInputError(f"{error}. Pass an array, and one of its axes.") from None


class Stream:
    """Takes whole signals when it is called, or one signal in parts, with the same result."""

    def __init__(
        self, raw: _core.Spectrogram | _core.Resampler, *, is_complex: bool = False
    ) -> None:
        self._raw = raw
        self._result = as_complex if is_complex else to_array
        self._lock = threading.Lock()

    def __call__(self, y: Any) -> Array:
        with self._lock:
            return self._result(self._raw.compute(samples_of(y)))

    def push(self, samples: Any, *, last: bool = False) -> Array:
        """What these samples complete. After the `last` ones, a new signal begins."""
        part = to_array(samples_of(samples, "samples"))
        if part.ndim != 1:
            raise BadInputError(f"samples has shape {list(part.shape)}. Pass one channel.")
        dense = input_tensor(np.ascontiguousarray(part, np.float32), "samples")
        with self._lock:
            return self._result(self._raw.push(dense, bool(last)))
