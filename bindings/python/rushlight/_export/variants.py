"""Other inputs than the example: with other numbers, and of other sizes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from rushlight._errors import BadInputError
from rushlight._export import Dynamic
from rushlight._export.calls import Call


class Axis(NamedTuple):
    tensor: str
    number: int


class FreeAxis(NamedTuple):
    name: str
    other_size: int
    """One that the module takes, along with those of the other free axes."""


def with_other_numbers(call: Call) -> Call:
    """Floats are drawn from their tensor's range. Integers stay, as they are indices or masks."""
    generator = torch.Generator().manual_seed(0)

    def redraw(_: str, tensor: Tensor) -> Tensor:
        if not tensor.is_floating_point() or tensor.numel() == 0:
            return tensor
        low, high = float(tensor.min()), float(tensor.max())
        if not abs(high - low) < 1e30:  # a mask, or NaN
            return tensor
        drawn = torch.rand(tensor.shape, generator=generator, dtype=torch.float64)
        return (low + drawn * (high - low or 1)).to(tensor)

    return call.changed(redraw)


def resized(call: Call, sizes: Mapping[Axis, int]) -> Call:
    """Each axis is cut short, or repeats."""

    def resize(name: str, tensor: Tensor) -> Tensor:
        for axis, size in sizes.items():
            if axis.tensor == name:
                places = torch.arange(size, device=tensor.device) % tensor.shape[axis.number]
                tensor = tensor.index_select(axis.number, places)
        return tensor

    return call.changed(resize)


def free_axes(
    example: Call, dynamic: Dynamic, takes: Callable[[Call], bool]
) -> dict[Axis, FreeAxis]:
    """What `dynamic` stands for. `takes` tells whether the module runs on some inputs."""
    if dynamic is False or dynamic is None:
        return {}
    shapes = example.shapes()
    every = {Axis(name, i): "" for name, shape in shapes.items() for i in range(len(shape))}
    asked = every if dynamic is True else _listed_axes(example, dynamic)
    own = {axis: shapes[axis.tensor][axis.number] for axis in asked}
    other: dict[Axis, int] = {}
    # Axes may be bound to agree: the batches of two inputs, or the sides of a square.
    for place in (lambda axis: asked[axis] or axis.number, lambda _: None):
        groups = defaultdict(list)
        for axis in asked:
            if axis not in other and own[axis] > 0:
                groups[place(axis), own[axis]].append(axis)
        for group in groups.values():
            for size in _other_sizes(own[group[0]], group[0].number):
                if takes(resized(example, other | dict.fromkeys(group, size))):
                    other |= dict.fromkeys(group, size)
                    break
    fixed = [axis for axis in asked if axis not in other]
    if fixed and (dynamic is not True or not other):
        listed = " or ".join(f'axis {axis.number} of "{axis.tensor}"' for axis in fixed)
        raise BadInputError(
            f"The module itself fails when {listed} has another size. Leave that out of dynamic, "
            "or add the axes that must change along with it."
        )
    return {a: FreeAxis(asked[a] or f"{a.tensor}_{a.number}", size) for a, size in other.items()}


def _other_sizes(size: int, axis: int) -> Iterable[int]:
    """An irregular one finds the most faults, but some networks take only multiples, or no more."""
    irregular = size + 1 + (size // 4 + axis if size > 4 else 0)
    return dict.fromkeys(n for n in (irregular, 2 * size, size // 2) if n > 1)


def _listed_axes(example: Call, dynamic: Any) -> dict[Axis, str]:
    """With the names that they were given, if any."""
    advice = 'Give True, or axes by input: {"image": [0, 2, 3]} or {0: {2: "height"}}.'
    if not isinstance(dynamic, Mapping):
        raise BadInputError(f"dynamic cannot be a {type(dynamic).__name__}. {advice}")
    listed = {}
    for key, axes in dynamic.items():
        if not isinstance(axes, Mapping):
            axes = dict.fromkeys(axes if isinstance(axes, Iterable) else [axes], "")
        if not all(isinstance(axis, int) and isinstance(n, str) for axis, n in axes.items()):
            raise BadInputError(f"dynamic cannot have {dynamic[key]!r} for {key!r}. {advice}")
        for name, tensor in _tensors_of(example, key).items():
            for axis, axis_name in axes.items():
                if not -tensor.dim() <= axis < tensor.dim():
                    raise BadInputError(
                        f'dynamic names axis {axis} of "{name}", whose shape is '
                        f"{list(tensor.shape)}. Count axes from 0."
                    )
                listed[Axis(name, axis % tensor.dim())] = axis_name
    return listed


def _tensors_of(example: Call, key: object) -> dict[str, Tensor]:
    parameters = list(example.values)
    name = parameters[key] if isinstance(key, int) and 0 <= key < len(parameters) else key
    tensors = {
        leaf: tensor
        for leaf, tensor in example.tensors().items()
        if f"{leaf}.".startswith(f"{name}.")
    }
    if not tensors:
        raise BadInputError(
            f"dynamic names {key!r}, but the example's tensors are {example}. Give one of those "
            "names, or a position from 0."
        )
    return tensors
