"""Running a network eagerly, and exporting it as PyTorch's users do."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from bench.accuracy import Array

_DYNAMIC_AXES = {0: "batch", 2: "height", 3: "width"}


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
    dynamic: bool = False,
    outputs: Sequence[str] = (),
) -> None:
    """Leaves the exporter's defaults alone, so "dynamo" writes the weights to `path`.data.

    `dynamic` frees the batch, height and width of every input.
    """
    examples = tuple(inputs.values())
    options: dict[str, Any] = {}
    if dynamic and exporter == "dynamo":
        # torch.export takes a dimension of one for a constant.
        examples = tuple(torch.cat((example, example)) for example in examples)
        options["dynamic_shapes"] = tuple(_DYNAMIC_AXES for _ in inputs)
    elif dynamic:
        options["dynamic_axes"] = dict.fromkeys(inputs, _DYNAMIC_AXES)

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # chiefly that the legacy exporter is deprecated
        torch.onnx.export(
            network,
            examples,
            path,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamo=exporter == "dynamo",
            verbose=False,
            **options,
        )
