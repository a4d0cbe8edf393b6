"""PyTorch's ways of taking a module down, and the files that each can write."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils import _pytree

from rushlight._export.calls import Call, leaves
from rushlight._export.state import borrowed
from rushlight._export.variants import Axis, FreeAxis, resized

# Much of these has no annotations.
_jit: Any = torch.jit
_export: Any = torch.export


@dataclass(frozen=True)
class Subject:
    module: nn.Module
    example: Call
    free: Mapping[Axis, FreeAxis]
    output_names: Sequence[str]
    """Of the tensors in its result."""

    def axes_of(self, tensor: str) -> dict[int, str]:
        """The names of an input's free axes."""
        return {axis.number: free.name for axis, free in self.free.items() if axis.tensor == tensor}


@dataclass(frozen=True)
class Way:
    capture: str
    write: Callable[[Subject, Path], None]
    arguments: Callable[[Call], Call] = lambda call: call
    """What the file takes of the module's arguments. The rest are constants in it."""
    tensors_only: bool = False
    """Whether it drops the numbers and strings in a result."""
    flat_ports: bool = False
    """Whether each tensor within the arguments is an input of its own."""


def _script(subject: Subject, path: Path) -> None:
    with borrowed(subject.module) as module:
        scripted = _jit.script(module)
    _save_torchscript(scripted, path)


def _trace(subject: Subject, path: Path) -> None:
    example = subject.example.copy()
    traced_values = _traceable(example).values

    def call(module: nn.Module, values: Sequence[Any]) -> Any:
        given = dict(zip(traced_values, values, strict=True))
        return Call(example.values | given, example.positional).on(module)

    with borrowed(subject.module) as module:
        if len(traced_values) < len(example.values) or example.kwargs:
            module = _adapter(module, call, list(traced_values))
        traced = _jit.trace(module, tuple(traced_values.values()), strict=False, check_trace=False)
    # Only now are the buffers that tracing wrote to as they were.
    _save_torchscript(traced, path)


def _traceable(call: Call) -> Call:
    values = {name: value for name, value in call.values.items() if call.tensors(name)}
    return Call(values, len(values))


def _save_torchscript(module: Any, path: Path) -> None:
    if path.suffix.lower() == ".ptl":
        module._save_for_lite_interpreter(str(path))
    else:
        module.save(str(path))


def _exported_program(subject: Subject, path: Path) -> None:
    example = _without_ones(subject)
    with borrowed(subject.module) as module:
        shapes = _dynamic_shapes(subject, example)
        program = _export.export(module, example.args, example.kwargs, dynamic_shapes=shapes)
    for spec in program.call_spec:
        _register_named_tuples(spec)
    with path.open("wb") as file:
        _export.save(program, file)


def _register_named_tuples(spec: Any) -> None:
    """PyTorch saves only those whose class it has been given a name for."""
    found = spec.context
    is_named_tuple = isinstance(found, type) and hasattr(found, "_fields")
    if is_named_tuple and found not in _pytree.SUPPORTED_SERIALIZED_TYPES:
        name = f"{found.__module__}.{found.__qualname__}"
        _pytree._register_namedtuple(found, serialized_type_name=name)
    for child in spec.children() if hasattr(spec, "children") else spec.children_specs:
        _register_named_tuples(child)


def _onnx(subject: Subject, path: Path, dynamo: bool) -> None:
    example = _without_ones(subject) if dynamo else subject.example.copy()
    tensors = example.tensors()

    def call(module: nn.Module, values: Sequence[Any]) -> Any:
        given = dict(zip(tensors, values, strict=True))
        result = example.changed(lambda name, _: given[name]).on(module)
        return tuple(leaf for _, leaf in leaves("", result) if isinstance(leaf, Tensor))

    names = {tensor: subject.axes_of(tensor) for tensor in tensors}
    options: dict[str, Any] = {}
    if dynamo:
        options["dynamic_shapes"] = (tuple(names.values()),) if subject.free else None
    else:
        options["dynamic_axes"] = {tensor: axes for tensor, axes in names.items() if axes}
    with borrowed(subject.module) as module:
        program = torch.onnx.export(
            _adapter(module, call),
            tuple(tensors.values()),
            None if dynamo else str(path),
            input_names=list(tensors),
            output_names=_fit_for_onnx(subject.output_names, list(tensors)),
            dynamo=dynamo,
            verbose=False,
            **options,
        )
        if program is not None:
            _save_onnx(program, path)


def _fit_for_onnx(outputs: Sequence[str], inputs: Sequence[str]) -> list[str]:
    """Its inputs and outputs share one set of names, and the tracer takes no number for one."""
    names, used = [], {*inputs, *outputs}
    for name in outputs:
        if name in inputs or name.isdigit():
            while name in used:
                name = f"output_{name}"
            used.add(name)
        names.append(name)
    return names


def _save_onnx(program: Any, path: Path) -> None:
    from onnx_ir.passes.common import NameFixPass  # It comes with onnxscript.

    # The exporter names inner values after their operators, even if a port is called "mean" too.
    NameFixPass()(program.model)
    program.save(path, external_data=False)  # A model past 2 GB gets a second file all the same.


def _without_ones(subject: Subject) -> Call:
    """torch.export takes a size of one for a constant."""
    shapes = subject.example.shapes()
    ones = {a: f.other_size for a, f in subject.free.items() if shapes[a.tensor][a.number] == 1}
    return resized(subject.example.copy(), ones)


def _dynamic_shapes(subject: Subject, example: Call) -> Any:
    if not subject.free:
        return None
    shapes = _export.ShapesCollection()
    for name, tensor in example.tensors().items():
        shapes[tensor] = dict.fromkeys(subject.axes_of(name), _export.Dim.DYNAMIC)
    return shapes


def _adapter(
    module: nn.Module,
    call: Callable[[nn.Module, Sequence[Any]], Any],
    names: Sequence[str] | None = None,
) -> nn.Module:
    """A module that takes its arguments by position, under these names."""

    class Adapter(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.module = module
            self.training = False

        def forward(self, *values: Any) -> Any:
            return call(self.module, values)

    if names is not None:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [inspect.Parameter(name, kind) for name in ("self", *names)]
        vars(Adapter.forward)["__signature__"] = inspect.Signature(parameters)
    return Adapter()


def _onnx_way(capture: str) -> Way:
    return Way(
        capture,
        lambda subject, path: _onnx(subject, path, dynamo=capture == "export"),
        lambda call: Call(call.tensors()),
        tensors_only=True,
    )


_TORCHSCRIPT = (Way("script", _script), Way("trace", _trace, _traceable))

WAYS: dict[str, Sequence[Way]] = {
    ".onnx": (_onnx_way("export"), _onnx_way("trace")),
    ".pt2": (Way("export", _exported_program, flat_ports=True),),
    ".pt": _TORCHSCRIPT,
    ".ptl": _TORCHSCRIPT,
}
"""By the file's suffix, the soundest first: a trace keeps only the path that the example took."""
