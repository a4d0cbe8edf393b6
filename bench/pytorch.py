"""Running a network eagerly, and exporting it as PyTorch's users do."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from bench.accuracy import Array

Axes = Mapping[str, dict[int, str]]
"""For each input by name, the names of the dimensions that are left free."""

_PICTURE_AXES = {0: "batch", 2: "height", 3: "width"}


def run_eager(network: nn.Module, *inputs: Tensor) -> list[Array]:
    with torch.no_grad():
        result = network(*inputs)
    return [output.numpy() for output in (result if isinstance(result, tuple) else (result,))]


def free_axes(
    network: nn.Module, inputs: dict[str, Tensor], axes: bool | Axes, *, named: bool = False
) -> tuple[tuple[Tensor, ...], Any]:
    """Returns the examples and the `dynamic_shapes` for torch.export, or `named` for torch.onnx.

    `True` frees the batch, height and width of every input. torch.export takes a dimension of one
    for a constant, so any that `axes` names must be larger in `inputs`.
    """
    if axes is True:
        inputs = {name: torch.cat((example, example)) for name, example in inputs.items()}
    shapes: Any = torch.export.ShapesCollection  # which has no annotations
    free = shapes()
    for name, names in _spelled_out(axes, inputs).items():
        free[inputs[name]] = names if named else dict.fromkeys(names, torch.export.Dim.DYNAMIC)
    examples = tuple(inputs.values())
    return examples, free.dynamic_shapes(network, examples)


def _spelled_out(axes: bool | Axes, inputs: dict[str, Tensor]) -> Axes:
    if isinstance(axes, bool):
        return dict.fromkeys(inputs, _PICTURE_AXES) if axes else {}
    return axes


def export_onnx(
    network: nn.Module,
    inputs: dict[str, Tensor],
    path: Path,
    exporter: str,
    *,
    dynamic: bool | Axes = False,
    outputs: Sequence[str] = (),
    opset: int | None = None,
) -> None:
    """Leaves the exporter's defaults alone, so "dynamo" writes the weights to `path`.data.

    `dynamic` is as for `free_axes`.
    """
    examples = tuple(inputs.values())
    options: dict[str, Any] = {}
    if dynamic and exporter == "dynamo":
        examples, options["dynamic_shapes"] = free_axes(network, inputs, dynamic, named=True)
    elif dynamic:
        options["dynamic_axes"] = _spelled_out(dynamic, inputs)

    for chatty in ("torch.onnx", "onnxscript"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # chiefly that the legacy exporter is deprecated
        torch.onnx.export(
            network,
            examples,
            path,
            input_names=list(inputs),
            output_names=list(outputs),
            opset_version=opset,
            dynamo=exporter == "dynamo",
            verbose=False,
            **options,
        )
