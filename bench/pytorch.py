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

    `dynamic=True` frees the batch, height and width of every input. torch.export takes a dimension
    of one for a constant, so any that `dynamic` names must be larger in `inputs`.
    """
    if dynamic is True:
        dynamic = dict.fromkeys(inputs, _PICTURE_AXES)
        if exporter == "dynamo":
            inputs = {name: torch.cat((example, example)) for name, example in inputs.items()}

    examples = tuple(inputs.values())
    options: dict[str, Any] = {}
    if dynamic and exporter == "dynamo":
        shapes: Any = torch.export.ShapesCollection  # which has no annotations
        free = shapes()
        for name, axes in dynamic.items():
            free[inputs[name]] = axes
        options["dynamic_shapes"] = free.dynamic_shapes(network, examples)
    elif dynamic:
        options["dynamic_axes"] = dynamic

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
