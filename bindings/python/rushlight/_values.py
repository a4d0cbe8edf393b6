"""Python's objects as the engine's values and back."""

import functools
from collections import namedtuple
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rushlight._core import Kind, Value
from rushlight._errors import BadInputError, LimitError
from rushlight._tensors import input_tensor, to_array
from rushlight._text import encode, encode_name

_MAX_DEPTH = 32
_INT64 = range(-(2**63), 2**63)


def to_value(source: object, what: str, depth: int = 0) -> Value:
    """Converts an argument. `what` names it in messages."""
    if depth > _MAX_DEPTH:
        raise LimitError(f"{what} nests more than {_MAX_DEPTH} deep, or holds itself. Flatten it.")
    match source:
        case np.ndarray():
            return input_tensor(source, what)
        case None:
            return Value.none()
        case str():
            return Value.from_string(encode(source, what))
        # Before float: a NumPy scalar keeps its type, and float64 derives from float.
        case np.generic():
            return input_tensor(source, what)
        case bool():
            return Value.from_bool(source)
        case int():
            if int(source) not in _INT64:
                raise BadInputError(f"{what} does not fit in 64 bits. Pass a smaller integer.")
            return Value.from_int(int(source))
        case float():
            return Value.from_float(source)
        case list() | tuple():
            items = [to_value(item, what, depth + 1) for item in source]
            if isinstance(source, list):
                return Value.from_list(items)
            names = [encode_name(name, "A field's name") for name in getattr(source, "_fields", ())]
            return Value.from_named_tuple(names, items) if names else Value.from_tuple(items)
        case Mapping():
            return Value.from_dict(
                [
                    (to_value(key, what, depth + 1), to_value(item, what, depth + 1))
                    for key, item in source.items()
                ]
            )
        case _:
            return input_tensor(source, what)


def from_value(value: Value) -> Any:
    """Converts a result. Tensors become NumPy arrays over the same memory."""
    if (array := value.as_array()) is not None:
        return array
    match value.kind:
        case Kind.TENSOR:
            return to_array(value)
        case Kind.NONE:
            return None
        case Kind.BOOL:
            return value.as_bool()
        case Kind.INT:
            return value.as_int()
        case Kind.FLOAT:
            return value.as_float()
        case Kind.STRING:
            return value.as_string()
        case Kind.LIST:
            return _items(value)
        case Kind.TUPLE:
            names = value.field_names()
            return _named_tuple(names, _items(value)) if names else tuple(_items(value))
        case Kind.DICT:
            return {_key(from_value(value.key(i))): item for i, item in enumerate(_items(value))}


def _items(container: Value) -> list[Any]:
    return [from_value(container.item(index)) for index in range(container.item_count)]


class _ArrayKey(np.ndarray[Any, Any]):
    """A tensor that is a dict's key. As in PyTorch, it goes by identity."""

    __hash__ = object.__hash__  # type: ignore[assignment]


def _key(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_key, key))
    return key.view(_ArrayKey) if isinstance(key, np.ndarray) else key


def _named_tuple(names: tuple[str, ...], items: Iterable[Any]) -> Any:
    return _named_tuple_class(names)(*items)


@functools.lru_cache(maxsize=256)
def _named_tuple_class(names: tuple[str, ...]) -> Any:
    # Pickle could not find the class by its name.
    def reduce(items: tuple[Any, ...]) -> tuple[Any, ...]:
        return _named_tuple, (names, tuple(items))

    fields = namedtuple("fields", names, rename=True)  # type: ignore[misc]
    return type("NamedTuple", (fields,), {"__slots__": (), "__reduce__": reduce})
