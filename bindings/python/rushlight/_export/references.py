"""The example and its answer, as the .npz files that `rushlight check` reads."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import torch

from rushlight._export.calls import Call, parts
from rushlight._export.formats import Way
from rushlight._export.trials import Answer, arguments_for
from rushlight._model import Model

INPUTS_SUFFIX = ".inputs.npz"
OUTPUTS_SUFFIX = ".outputs.npz"

_Arrays = Iterator[tuple[str, npt.NDArray[Any]]]


def feeds_for(model: Model, way: Way, call: Call) -> dict[str, Any]:
    """The module's arguments, by the names of the model's inputs."""
    call = arguments_for(model, way, call)
    if way.flat_ports:
        # The other inputs are constants, and have defaults.
        tensor_ports = [port.name for port in model.inputs if not port.type]
        return dict(zip(tensor_ports, call.tensors().values(), strict=True))
    names = [port.name for port in model.inputs]
    return dict(zip(names, call.args, strict=False)) | call.kwargs


def input_arrays(values: Mapping[Any, Any], prefix: str = "") -> _Arrays:
    for key, value in values.items():
        name = f"{prefix}{key}"
        # A named tuple goes by position, as its fields are not in a port's type.
        if items := parts(tuple(value) if isinstance(value, tuple) else value):
            yield from input_arrays(items, f"{name}.")
        elif items is not None or value is None:
            # The command takes no strings for None, and no numbers for an empty list or dict.
            yield name, np.empty(0, str if value is None else np.int64)
        elif isinstance(value, torch.Tensor) and not _is_in_numpy(value):
            yield f"{name}:{str(value.dtype).removeprefix('torch.')}", _array(value)
        else:
            yield name, _array(value)


def output_arrays(model: Model, feeds: Mapping[str, Any], answer: Answer) -> _Arrays:
    """The module's answer, under the names that the command has for the parts of the model's."""
    expected = map(_array, answer.values())

    def named(name: str, result: Any) -> _Arrays:
        if isinstance(result, list) and {*map(type, result)} in ({bool}, {int}, {float}):
            yield name, np.array([next(expected) for _ in result])
        elif (items := parts(result)) is not None:
            for key, item in items.items():
                yield from named(f"{name}.{key}", item)
        elif result is not None:
            yield name, next(expected)

    for port, result in zip(model.outputs, model.session().run(feeds), strict=True):
        yield from named(port.name, result)


def save(arrays: Iterable[tuple[str, npt.NDArray[Any]]], path: Path) -> None:
    # numpy.savez would take an array named "file" for its own argument.
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def _array(leaf: Any) -> npt.NDArray[Any]:
    if not isinstance(leaf, torch.Tensor):
        return np.asarray(leaf)
    return (leaf if _is_in_numpy(leaf) else leaf.float()).numpy()


def _is_in_numpy(tensor: torch.Tensor) -> bool:
    return not tensor.is_floating_point() or tensor.dtype in (torch.half, torch.float, torch.double)
