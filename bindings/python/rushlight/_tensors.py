"""Arrays as the engine's tensors and back, over the same memory wherever the engine can read it."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt

from rushlight._core import Value, dtype_numbers
from rushlight._errors import BadInputError, UnsupportedError
from rushlight._text import encode

Array = npt.NDArray[Any]

_DLPACK_CPU = 1
# Bool, and the integers and floats up to 64 bits, in this machine's byte order.
_NUMPY_NUMBERS = frozenset(np.dtype(code) for code in "?bBhHiIlLqQefd")
# The kinds of objects, bytes, and strings of fixed and of any length.
_TEXT_KINDS = "OSUT"
# What the libraries raise when they cannot hand an array over.
_EXPORT_ERRORS = (BufferError, RuntimeError, TypeError, ValueError)


@functools.cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    """The type that the engine calls `name`."""
    if name == "string":
        return np.dtype(object)
    if any(name == dtype.name for dtype in _NUMPY_NUMBERS):
        return np.dtype(name)
    try:
        dtype: np.dtype[Any] = np.dtype(getattr(importlib.import_module("ml_dtypes"), name))
    except (ImportError, AttributeError):
        message = f"NumPy has no {name} of its own: run `pip install --upgrade ml_dtypes`."
        raise UnsupportedError(message) from None
    return dtype


def to_array(tensor: Value) -> npt.NDArray[Any]:
    """A view that keeps the tensor alive; strings are copied."""
    if tensor.dtype == "string":
        return np.array(tensor.as_strings(), object).reshape(tensor.shape)
    array = tensor.as_array()
    return tensor.as_bits().view(numpy_dtype(tensor.dtype)) if array is None else array


def input_tensor(source: Any, what: str) -> Value:
    """A tensor with the elements of a NumPy array, a DLPack array or anything like them."""
    # Most inputs are this simple, and a small model's whole run costs less than the checks below.
    if type(source) is np.ndarray and source.dtype in _NUMPY_NUMBERS and source.flags.carray:
        return Value.wrap(source, 0)
    if isinstance(source, np.ndarray | np.generic) or not hasattr(source, "__dlpack__"):
        array = _as_numpy(source, what)
    else:
        source = _exportable(source, what)
        # PyTorch's export would drop a pending negation.
        if hasattr(source, "resolve_neg"):
            source = source.resolve_neg()
        try:
            array = np.from_dlpack(source)
        except _EXPORT_ERRORS:
            # NumPy turns down bfloat16 and float8, which the engine takes.
            return _wrap_dlpack(Value.wrap, source, what)
    if array.dtype.kind in _TEXT_KINDS:
        return Value.from_strings([_text(item, what) for item in array.flat], array.shape)
    _check_dtype(array, what)
    if not _is_addressable(array):
        array = np.array(array, dtype=array.dtype.newbyteorder("="), order="C")
    return _wrap_numpy(Value.wrap, array)


def output_tensor(target: Any, what: str) -> Value:
    """A tensor over the very memory of `target`, for a run to write."""
    if not isinstance(target, np.ndarray):
        if not hasattr(target, "__dlpack__"):
            kind = type(target).__name__
            raise BadInputError(f"{what} must be a NumPy or DLPack array, not {kind}.")
        return _wrap_dlpack(Value.wrap_writable, _exportable(target, what), what)
    if target.dtype.kind in _TEXT_KINDS:
        raise BadInputError(f"{what} holds strings, which a run cannot write. Take the result.")
    _check_dtype(target, what)
    if not target.flags.writeable:
        raise BadInputError(f"{what} is read-only. Pass a writable array, as from numpy.empty().")
    if not _is_addressable(target):
        raise BadInputError(
            f"{what} is unaligned or byte-swapped, so a run cannot write it in place. "
            "Pass an array from numpy.empty()."
        )
    return _wrap_numpy(Value.wrap_writable, np.asarray(target))


def _as_numpy(source: Any, what: str) -> npt.NDArray[Any]:
    try:
        array = np.asarray(source)
    except _EXPORT_ERRORS as error:
        raise BadInputError(f"{what} cannot be read as an array: {error}") from error
    if array.dtype.kind in "OS" and not isinstance(source, np.ndarray):
        raise BadInputError(
            f"{what} is of type {type(source).__name__}. Pass a NumPy array, a tensor or a number."
        )
    return array


def _text(item: object, what: str) -> bytes:
    if isinstance(item, str):
        return encode(item, what)
    if not isinstance(item, bytes):
        raise BadInputError(
            f"{what} is an array of objects that holds a {type(item).__name__}. "
            "Fill it with strings, or convert it, as with array.astype(numpy.float32)."
        )
    return bytes(item)


def _exportable(source: Any, what: str) -> Any:
    try:
        on_cpu = source.__dlpack_device__()[0] == _DLPACK_CPU
    except (AttributeError, *_EXPORT_ERRORS):
        return source  # The export itself will say what is wrong.
    if not on_cpu:
        raise BadInputError(f"{what} is not in main memory. Move it there, as with tensor.cpu().")
    # PyTorch refuses to export a tensor that records gradients.
    return source.detach() if getattr(source, "requires_grad", False) else source


def _check_dtype(array: npt.NDArray[Any], what: str) -> None:
    if array.dtype.name not in dtype_numbers:
        remedy = "Convert it, as with array.astype(numpy.float32)."
        if array.dtype.kind == "c":  # That would drop the imaginary parts.
            remedy = (
                "Have the model take both parts along an axis, as torch.view_as_real gives them."
            )
        raise BadInputError(
            f"{what} has elements of type {array.dtype}, which no model takes. {remedy}"
        )


def _is_addressable(array: npt.NDArray[Any]) -> bool:
    """Whether every element is a whole number of elements from an aligned first one."""
    return (
        array.dtype.isnative
        and array.flags.aligned
        and all(stride % array.itemsize == 0 for stride in array.strides)
    )


def _wrap_numpy(wrap: Callable[[object, int], Value], array: npt.NDArray[Any]) -> Value:
    if array.dtype in _NUMPY_NUMBERS:
        return wrap(array, 0)
    return wrap(array.view(f"u{array.itemsize}"), dtype_numbers[array.dtype.name])


def _wrap_dlpack(wrap: Callable[[object, int], Value], source: Any, what: str) -> Value:
    try:
        return wrap(source, 0)
    except TypeError:
        dtype = getattr(source, "dtype", "unknown type")
        raise BadInputError(
            f"{what}, a {type(source).__name__} of {dtype}, cannot be shared through DLPack. "
            "Pass a dense array of real numbers in main memory, writable if it is an output."
        ) from None
