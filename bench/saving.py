"""Saving a network in each of PyTorch's own formats as its users do, and running such a file."""

import io
import logging
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision  # noqa: F401  Files may hold its operators.
from torch import Tensor, nn
from torch.jit.mobile import _load_for_lite_interpreter
from torch.utils._pytree import tree_map_only
from torch.utils.mobile_optimizer import optimize_for_mobile

from bench import older
from bench.accuracy import Array
from bench.formats import FOR_MOBILE, FORMATS, arrays, leaves

Arguments = tuple[Any, ...]

_jit: Any = torch.jit  # most of which has no annotations


class CannotWriteError(Exception):
    """PyTorch cannot put this network into this format."""


def _once(convert: Callable[["Saver"], Any]) -> property:
    """A cached property that keeps a failure too, since a conversion can take long to fail."""

    def get(saver: "Saver") -> Any:
        if convert not in saver.converted:
            try:
                saver.converted[convert] = convert(saver)
            except Exception as error:
                saver.converted[convert] = error
        if isinstance(outcome := saver.converted[convert], Exception):
            raise outcome
        return outcome

    return property(get)


class Saver:
    """Converts a network once for all the formats that start from the same conversion."""

    def __init__(self, network: nn.Module, example: Arguments, dynamic_shapes: Any = None) -> None:
        self._network = network
        self._example = example
        self._dynamic_shapes = dynamic_shapes
        self.converted: dict[object, Any] = {}

    def save(self, form: str, path: Path) -> None:
        assert form in FORMATS
        logging.getLogger("torch").setLevel(logging.CRITICAL)
        unheard = redirect_stderr(io.StringIO())  # a failing export prints its whole graph
        try:
            with warnings.catch_warnings(action="ignore"), unheard, torch.no_grad():
                self._save(form, path)
        except Exception as error:
            path.unlink(missing_ok=True)
            raise CannotWriteError(summary(error)) from error

    def _save(self, form: str, path: Path) -> None:
        match form:
            case "traced":
                self._traced.save(path)
            case "scripted":
                self._scripted.save(path)
            case "frozen":
                self._frozen.save(path)
            case "mobile" | "lite":
                content = self._for_mobile[form]
                if isinstance(content, RuntimeError):
                    raise content
                path.write_bytes(content)
            case "exported":
                torch.export.save(self._exported, path)
            case "decomposed":
                torch.export.save(self._exported.run_decompositions(), path)

    @_once
    def _traced(self) -> Any:
        network = self._network
        if _is_deeply_nested(network(*_copied(self._example))):
            network = _Flattened(network).eval()
        return _jit.trace(network, _copied(self._example), strict=False, check_trace=False)

    @_once
    def _scripted(self) -> Any:
        return _jit.script(self._network)

    @_once
    def _torchscript(self) -> Any:
        """What is frozen and optimised: the script or, failing that, the trace."""
        try:
            return self._scripted
        except Exception:
            return self._traced

    @_once
    def _frozen(self) -> Any:
        return _jit.freeze(self._torchscript)

    @_once
    def _for_mobile(self) -> dict[str, bytes | RuntimeError]:
        try:
            return older.call(_optimize, self._torchscript.save_to_buffer())
        except RuntimeError:
            # A script of `interpolate` names operators that the older release lacks, in branches
            # that freezing removes.
            return older.call(_optimize, self._frozen.save_to_buffer())

    @_once
    def _exported(self) -> torch.export.ExportedProgram:
        example = _copied(self._example)
        return torch.export.export(self._network, example, dynamic_shapes=self._dynamic_shapes)


def answers(form: str, path: Path, calls: Sequence[Arguments]) -> list[list[Array]]:
    """What PyTorch itself makes of a file, call after call."""
    if form in FOR_MOBILE:
        return older.call(_answers, path.resolve(), calls)
    return _answers(path, calls)


def load(path: Path) -> Callable[..., Any]:
    with warnings.catch_warnings(action="ignore"):
        loaders: dict[str, Callable[[Path], Callable[..., Any]]] = {
            ".pt": _jit.load,
            ".ptl": _load_for_lite_interpreter,
            ".pt2": lambda path: torch.export.load(path).module(),
        }
        return loaders[path.suffix](path)


def run(network: Callable[..., Any], arguments: Arguments) -> list[Array]:
    """Takes arrays, nested or not, and returns the result's leaves."""
    with torch.no_grad(), _jit.optimized_execution(False):
        return arrays([leaf.detach() for leaf in _tensors(network(*as_tensors(arguments)))])


def as_tensors(arguments: Arguments) -> Arguments:
    copies: Arguments = tree_map_only(np.ndarray, torch.tensor, arguments)
    return copies


def as_arrays(arguments: Arguments) -> Arguments:
    views: Arguments = tree_map_only(Tensor, Tensor.numpy, arguments)
    return views


def summary(error: Exception) -> str:
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[0][:200]


def _tensors(result: Any) -> list[Tensor]:
    return [torch.as_tensor(leaf) for leaf in leaves(result)]


def _answers(path: Path, calls: Sequence[Arguments]) -> list[list[Array]]:
    network = load(path)
    return [run(network, arguments) for arguments in calls]


def _optimize(torchscript: bytes) -> dict[str, bytes | RuntimeError]:
    optimized: Any = optimize_for_mobile(_jit.load(io.BytesIO(torchscript)))
    files = {"mobile": optimized.save_to_buffer()}
    try:
        files["lite"] = optimized._save_to_buffer_for_lite_interpreter()
    except RuntimeError as error:
        files["lite"] = error
    return files


def _copied(example: Arguments) -> Arguments:
    """A network may write to its inputs."""
    copies: Arguments = tree_map_only(Tensor, Tensor.clone, example)
    return copies


def _is_deeply_nested(result: Any) -> bool:
    """The tracer takes a list of tensors, but not a detector's list of dictionaries."""
    return isinstance(result, list) and not all(isinstance(item, Tensor) for item in result)


class _Flattened(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *arguments: Any) -> tuple[Tensor, ...]:
        return tuple(leaves(self.network(*arguments)))
