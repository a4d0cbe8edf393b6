"""Tries each way to a file in turn, and keeps the first whose file passes."""

import contextlib
import os
import tempfile
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from rushlight._errors import BadInputError, DeviceError, Error, ExportError, NotFoundError
from rushlight._export import Dynamic, ExportReport, references, trials
from rushlight._export.calls import Call, example_call
from rushlight._export.doubts import about_counters, about_sizes_of_one
from rushlight._export.failures import summary, with_remedy
from rushlight._export.formats import WAYS, Subject, Way
from rushlight._export.state import evaluation_mode
from rushlight._export.variants import free_axes
from rushlight._load import load
from rushlight._model import Model

_MOST_PLACES = 3
_TRACER_WARNING: Any = torch.jit.TracerWarning  # type: ignore[attr-defined]


def export_checked(
    module: Any,
    inputs: Any,
    path: str | os.PathLike[str],
    dynamic: Dynamic,
    *,
    kwargs: Mapping[str, Any] | None,
    capture: str | None,
    tolerance: float | None,
) -> tuple[ExportReport, list[str]]:
    """Does the work of `export`, and also returns what to warn of."""
    target = _checked_target(path)
    ways = _ways_to(target, capture)
    if tolerance is not None and not (isinstance(tolerance, int | float) and tolerance > 0):
        raise BadInputError(f"tolerance must be None or a number above 0, not {tolerance!r}.")
    module = _unwrapped(module)
    failures = []
    cause = None
    with evaluation_mode(module), torch.random.fork_rng(devices=[]):
        export = _Export(module, example_call(module, inputs, kwargs), dynamic, tolerance)
        for way in ways:
            try:
                return export.attempt(way, target)
            except ExportError as error:
                failures.append(textwrap.indent(f'capture="{way.capture}": {error}', "  "))
                cause = error.__cause__
    raise ExportError("\n".join([f"{target} was not written.", *failures])) from cause


class _Export:
    """All that is learnt from the module itself, whichever way it then goes."""

    def __init__(
        self, module: nn.Module, example: Call, dynamic: Dynamic, tolerance: float | None
    ) -> None:
        answer, outputs = _first_answer(module, example)
        free = free_axes(example, dynamic, lambda call: trials.takes(module, call))
        self._subject = Subject(module, example, free, outputs)
        self._trials = trials.make_trials(module, example, answer, free)
        self._random = trials.is_random(module, self._trials[0])
        self._tolerance = None if self._random else tolerance or 0

    def attempt(self, way: Way, target: Path) -> tuple[ExportReport, list[str]]:
        with _staging(target) as staged:
            doubts = self._write(way, staged)
            model, warned = _load_written(staged)
            doubts += [text.replace(str(staged), str(target)) for text in warned]
            error_found = trials.largest_error(model, way, self._trials, self._tolerance)
            if way.capture != "script":
                doubts += about_counters(self._subject.module, self._subject.example)
            if way.capture == "export":
                doubts += about_sizes_of_one(model, way, self._subject, self._tolerance)
            self._save_references(model, way, staged)
        if self._random:
            doubts.append(
                "The module draws random numbers even in evaluation mode, so only the shapes of "
                f"its outputs were compared with those of {target}."
            )
        shapes = [trial.call.shapes() for trial in self._trials if not trial.continues]
        inputs = _beside(target, references.INPUTS_SUFFIX)
        outputs = None if self._random else _beside(target, references.OUTPUTS_SUFFIX)
        return ExportReport(target, way.capture, shapes, error_found, inputs, outputs), doubts

    def _write(self, way: Way, path: Path) -> list[str]:
        with warnings.catch_warnings(record=True) as caught:
            # All but the tracer's are about PyTorch's own insides, or its plans.
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", _TRACER_WARNING)
            _TRACER_WARNING.ignore_lib_warnings()
            try:
                way.write(self._subject, path)
            except Exception as error:
                raise ExportError(f"PyTorch fails with {with_remedy(error)}") from error
        return _tracing_doubts(caught)

    def _save_references(self, model: Model, way: Way, path: Path) -> None:
        first = self._trials[0]
        feeds = references.feeds_for(model, way, first.call)
        references.save(references.input_arrays(feeds), _beside(path, references.INPUTS_SUFFIX))
        if not self._random:
            answer = references.output_arrays(model, feeds, trials.expected_of(way, first.answer))
            references.save(answer, _beside(path, references.OUTPUTS_SUFFIX))


def _checked_target(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise BadInputError(f"path must be a str or a Path, not {type(path).__name__}.")
    target = Path(path)
    if not target.parent.is_dir():
        raise NotFoundError(f"{target}: there is no folder {target.parent}. Make it first.")
    if target.is_dir():
        raise BadInputError(f"{target} is a folder. Name the file to write.")
    return target


def _ways_to(target: Path, capture: str | None) -> Sequence[Way]:
    ways = WAYS.get(target.suffix.lower())
    if ways is None:
        raise BadInputError(
            f"{target}: the name does not say what to write. End it in one of {', '.join(WAYS)}."
        )
    if chosen := [way for way in ways if capture in (None, way.capture)]:
        return chosen
    choices = " or ".join(f'"{way.capture}"' for way in ways)
    raise BadInputError(f"capture={capture!r} cannot write {target.suffix}. Give {choices}.")


def _unwrapped(module: Any) -> nn.Module:
    if not isinstance(module, nn.Module):
        raise BadInputError(
            f"export takes a torch.nn.Module, not {type(module).__name__}. A state dict or a "
            "checkpoint holds only weights: make the network, and call its load_state_dict first."
        )
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _unwrapped(module.module)
    compiled = getattr(module, "_orig_mod", None)  # by torch.compile
    return module if compiled is None else _unwrapped(compiled)


def _first_answer(module: nn.Module, example: Call) -> tuple[trials.Answer, list[str]]:
    try:
        return trials.answer_and_ports(module, example)
    except ExportError:
        raise
    except Exception as error:
        raise BadInputError(
            f"The module itself fails on the example, {example}, with {summary(error)}\n"
            "Give inputs of the shapes and types that it takes."
        ) from error


@contextlib.contextmanager
def _staging(target: Path) -> Iterator[Path]:
    """Lends a path of the same name elsewhere. Unless that fails, what is written there moves."""
    try:
        with tempfile.TemporaryDirectory(prefix=".rushlight-", dir=target.parent) as folder:
            staged = Path(folder, target.name)
            try:
                yield staged
            except ExportError as error:
                message = str(error).replace(str(staged), str(target))
                raise ExportError(message) from error.__cause__
            _beside(target, references.OUTPUTS_SUFFIX).unlink(missing_ok=True)
            for file in sorted(Path(folder).iterdir(), key=lambda file: file == staged):
                file.replace(target.with_name(file.name))
    except OSError as error:
        raise DeviceError(f"{target} cannot be written: {error}") from error


def _load_written(path: Path) -> tuple[Model, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return load(path), [str(warning.message) for warning in caught]
        except Error as error:
            raise ExportError(f"Rushlight cannot load the file: {error}") from error


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _tracing_doubts(caught: Sequence[warnings.WarningMessage]) -> list[str]:
    places = list(
        dict.fromkeys(f"{w.filename}:{w.lineno}" for w in caught if "Python" in str(w.message))
    )
    if not places:
        return []
    more = f" and {len(places) - _MOST_PLACES} more" if len(places) > _MOST_PLACES else ""
    return [
        "The module was traced, and turns a size or a value into a Python number or a branch at "
        f"{', '.join(places[:_MOST_PLACES])}{more}. The file keeps what the example gave there, "
        "which was right for the inputs tried but may not be for all."
    ]
