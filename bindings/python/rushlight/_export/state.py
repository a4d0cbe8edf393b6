"""Using a module without leaving a mark on it."""

import contextlib
import copy
import functools
import operator
import types
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

# They have attributes, but none that is the module's.
_SHARED = (type, types.ModuleType, types.FunctionType, types.MethodType)


@contextlib.contextmanager
def evaluation_mode(module: nn.Module) -> Iterator[None]:
    """It goes back by `train`, which some layers override to merge and part their weights."""
    # A frozen module has no mode.
    modes = [(part, getattr(part, "training", False)) for part in module.modules()]
    try:
        module.eval()
        with torch.no_grad():
            yield
    finally:
        for part, training in modes:
            if part.training != training:
                part.train(training)


@contextlib.contextmanager
def borrowed(module: nn.Module) -> Iterator[nn.Module]:
    """Lends the module, and then undoes all that its calls changed.

    A copy would not do: hooks and closures would still reach the original.
    """
    with contextlib.ExitStack() as stack:
        if isinstance(module, torch.jit.ScriptModule):
            module = copy.deepcopy(module)  # Python cannot see its attributes.
        else:
            for undo in _undoings(module):
                stack.callback(undo)
        yield module


def _undoings(root: nn.Module) -> Iterator[Callable[[], object]]:
    """For all that can be reached and can change, a way back to what it is now."""
    seen: dict[int, object] = {}
    pending: list[Any] = [root]
    while pending:
        value = pending.pop()
        if id(value) in seen or isinstance(value, (nn.Parameter, *_SHARED)):
            continue
        seen[id(value)] = value
        if isinstance(value, Tensor):
            yield functools.partial(_restore_tensor, value, value.detach().clone())
        elif isinstance(value, torch.jit.ScriptModule):
            pending += value.buffers()
        elif isinstance(value, dict):
            yield functools.partial(_restore_dict, value, dict(value))
            pending += value.values()
        elif isinstance(value, list | deque):
            yield functools.partial(_restore_list, value, list(value))
            pending += value
        elif isinstance(value, tuple):
            pending += value
        else:
            pending.append(getattr(value, "__dict__", None))


def _restore_tensor(tensor: Tensor, before: Tensor) -> None:
    if tensor.shape != before.shape:
        tensor.data = before
    elif tensor.layout == torch.strided and not tensor.is_meta and not torch.equal(tensor, before):
        # In place, since a traced module shares it.
        tensor.data.copy_(before)


def _restore_dict(items: dict[Any, Any], before: dict[Any, Any]) -> None:
    for key in items.keys() - before.keys():
        del items[key]
    for key, item in before.items():
        if key not in items or items[key] is not item:
            items[key] = item


def _restore_list(items: list[Any] | deque[Any], before: list[Any]) -> None:
    if len(items) != len(before) or not all(map(operator.is_, items, before)):
        items.clear()
        items.extend(before)
