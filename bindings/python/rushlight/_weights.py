"""Weights that a model keeps in other files, handed over by the caller."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from rushlight._errors import BadInputError, DamagedError, NotFoundError

Weights: TypeAlias = Mapping[str, Any] | Callable[[str, int, int], Any]


def flat_bytes(view: memoryview) -> memoryview:
    """The same memory as one run of bytes, or a copy where it has gaps."""
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def weights_reader(weights: Weights) -> Callable[[str, int, int], memoryview]:
    """A function that gives just the bytes that the engine asks for, or raises."""
    if not isinstance(weights, Mapping) and not callable(weights):
        raise BadInputError(
            f"weights is a {type(weights).__name__}. Pass a dict from the names of files to their "
            "bytes, or a function (name, offset, size) that returns bytes."
        )
    # A mapping may read a whole file at each look-up.
    files: dict[str, memoryview] = {}

    def from_mapping(mapping: Mapping[str, Any], name: str) -> memoryview:
        if name not in files:
            if name not in mapping:
                raise NotFoundError(f"The model keeps weights in {name!r}. Add that to weights.")
            files[name] = _as_bytes(mapping[name], name)
        return files[name]

    def read(name: str, offset: int, size: int) -> memoryview:
        if isinstance(weights, Mapping):
            part = from_mapping(weights, name)[offset : offset + size]
        else:
            part = _as_bytes(weights(name, offset, size), name)
        if len(part) != size:
            raise DamagedError(
                f"The model needs {size} bytes of {name!r} from offset {offset}, but weights gave "
                f"{len(part)}. Check that the file is whole, and is this model's."
            )
        return part

    return read


def _as_bytes(content: Any, name: str) -> memoryview:
    try:
        return flat_bytes(memoryview(content))
    except (TypeError, ValueError):
        raise BadInputError(
            f"For {name!r}, weights gave a {type(content).__name__} that cannot be read. "
            "Give bytes or an open buffer."
        ) from None
