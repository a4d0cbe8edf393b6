"""Getting a model out of PyTorch. Only this package's other modules import torch."""

import importlib.util
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from rushlight._errors import ExportError, ModelWarning

Dynamic: TypeAlias = bool | Mapping[Any, int | Iterable[int] | Mapping[int, str]] | None


@dataclass(frozen=True)
class ExportReport:
    """What `export` wrote, and how it was checked."""

    path: Path
    capture: str
    """How the module was taken down: "script", "trace" or "export"."""
    shapes: list[dict[str, tuple[int, ...]]]
    """Those of the inputs, for each size at which the file was compared with the module."""
    largest_error: float
    """Of any element of any output."""
    reference_inputs: Path
    reference_outputs: Path | None
    """None for a module that draws random numbers."""


def export(
    module: Any,
    example_inputs: Any,
    path: str | os.PathLike[str],
    dynamic: Dynamic = False,
    *,
    kwargs: Mapping[str, Any] | None = None,
    capture: Literal["script", "trace", "export"] | None = None,
    tolerance: float | None = None,
) -> ExportReport:
    """Saves a PyTorch module in evaluation mode, if Rushlight then gives the module's answers.

    The file is compared with the module on the example, on a second call with other numbers, and
    at another size if `dynamic`. The example and its answer are saved beside it, where `rushlight
    check` finds them. The module is left as it was, and a failure writes nothing.

    Args:
        module: A `torch.nn.Module`, with its weights loaded.
        example_inputs: A tensor, a tuple of the arguments, or a dict of them by keyword.
        path: Ends in .onnx, .pt2 (torch.export), .pt (TorchScript) or .ptl (the same, for
            PyTorch's lite interpreter).
        dynamic: The axes that may have any size. True takes all that the module lets vary. A dict
            lists them by an input's name or position: `{"image": [0, 2, 3]}`, or with names for
            them, `{0: {2: "height", 3: "width"}}`.
        kwargs: Arguments by keyword, in addition to `example_inputs`.
        capture: By default, .pt and .ptl are scripted and .onnx goes through torch.export, which
            keeps to what the code says; the module is traced only where that fails.
        tolerance: The error allowed, as for `rushlight check`: 0.001 of the values, by default.

    Raises:
        ExportError: It says what was tried, and why each way failed.
    """
    if importlib.util.find_spec("torch") is None:
        raise ExportError("rushlight.export needs PyTorch. Run `pip install torch`.")
    from rushlight._export.exporter import export_checked

    report, doubts = export_checked(
        module, example_inputs, path, dynamic, kwargs=kwargs, capture=capture, tolerance=tolerance
    )
    for doubt in doubts:
        warnings.warn(doubt, ModelWarning, stacklevel=2)
    return report
