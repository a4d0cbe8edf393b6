"""A module's arguments and results, however they nest."""

import dataclasses
import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rushlight._errors import BadInputError

Change = Callable[[str, Tensor], Any]


def parts(value: Any) -> dict[Any, Any] | None:
    """A container's items by position, field or key; None for anything else."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, list | tuple):
        return dict(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """All but None and containers, under the command's names for them: "name.0.boxes"."""
    if (items := parts(value)) is not None:
        for key, item in items.items():
            yield from leaves(f"{name}.{key}", item)
    elif value is not None:
        yield name, value


def output_ports(result: Any) -> list[str]:
    """Names for a result's tensors, as a .pt2 has them: "logits", "hidden_states_0", "output_1"."""

    def named(path: str, value: Any) -> Iterator[str]:
        if isinstance(value, Tensor):
            yield path or "output"
        for key, item in (parts(value) or {}).items():
            stem = path or ("" if isinstance(key, str) else "output")
            yield from named(f"{stem}_{key}" if stem else key, item)

    names: dict[str, None] = {}
    clashes = itertools.count(1)
    for wanted in named("", result):
        name = wanted
        while name in names:
            name = f"{wanted}_{next(clashes)}"
        names[name] = None
    return list(names)


def changed(name: str, value: Any, change: Change) -> Any:
    """A copy in which each tensor is what `change` makes of it and its name."""
    if isinstance(value, np.ndarray):
        value = torch.from_numpy(value.copy())
    if isinstance(value, Tensor):
        return change(name, value)
    if (items := parts(value)) is None:
        return value
    new = {key: changed(f"{name}.{key}", item, change) for key, item in items.items()}
    if isinstance(value, Mapping):
        return new
    if hasattr(value, "_fields") or dataclasses.is_dataclass(value):
        return type(value)(**new)
    return list(new.values()) if isinstance(value, list) else tuple(new.values())


@dataclass(frozen=True)
class Call:
    """The arguments of one call, by their parameters' names. The first few go by position."""

    values: dict[str, Any]
    positional: int = 0

    @property
    def args(self) -> tuple[Any, ...]:
        return tuple(self.values.values())[: self.positional]

    @property
    def kwargs(self) -> dict[str, Any]:
        return dict(list(self.values.items())[self.positional :])

    def on(self, function: Callable[..., Any]) -> Any:
        return function(*self.args, **self.kwargs)

    def tensors(self, parameter: str | None = None) -> dict[str, Tensor]:
        """Those within one argument, or within all."""
        return {
            name: leaf
            for key in (self.values if parameter is None else [parameter])
            for name, leaf in leaves(key, self.values[key])
            if isinstance(leaf, Tensor)
        }

    def changed(self, change: Change) -> "Call":
        values = {name: changed(name, value, change) for name, value in self.values.items()}
        return Call(values, self.positional)

    def copy(self) -> "Call":
        """A module may write to its inputs, and a tracer takes a tensor given twice for one."""
        return self.changed(lambda _, tensor: tensor.detach().clone())

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: tuple(tensor.shape) for name, tensor in self.tensors().items()}

    def __str__(self) -> str:
        shapes = (f'"{name}" {list(shape)}' for name, shape in self.shapes().items())
        return ", ".join(shapes) or "no tensors"


def example_call(module: nn.Module, inputs: Any, kwargs: Mapping[str, Any] | None) -> Call:
    """From the arguments of `export`."""
    keywords = dict(kwargs or {})
    if isinstance(inputs, Mapping):
        args, keywords = (), {**inputs, **keywords}
    else:
        args = tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)
    signature = _signature(module)
    try:
        bound = signature.bind(*args, **keywords)
    except TypeError as error:
        raise BadInputError(
            f"The example does not fit forward({', '.join(signature.parameters)}): {error}. Give a "
            "tuple of its arguments, or a dict of them by keyword. A list or a dict that is itself "
            "the argument goes in a tuple: (images,)."
        ) from None
    names: list[str] = []
    for name, value in bound.arguments.items():
        starred = signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
        names += [f"{name}_{i}" for i in range(len(value))] if starred else [name]
    # A file's parameters come in the example's order, so that must be the signature's.
    ordered = {name: keywords[name] for name in signature.parameters if name in keywords} | keywords
    return Call(dict(zip(names, args, strict=False)) | ordered, len(args)).copy()


def _signature(module: nn.Module) -> inspect.Signature:
    schema = getattr(module.forward, "schema", None)
    if schema is None:
        return inspect.signature(module.forward)
    kind, required = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    return inspect.Signature(
        [
            inspect.Parameter(a.name, kind, default=None if a.has_default_value() else required)
            for a in schema.arguments[1:]
        ]
    )
