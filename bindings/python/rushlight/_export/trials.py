"""What the module answers, and whether a file answers the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor, nn

from rushlight import _core
from rushlight._errors import Error, ExportError
from rushlight._export.calls import Call, leaves, output_ports
from rushlight._export.formats import Way
from rushlight._export.state import borrowed
from rushlight._export.variants import Axis, FreeAxis, resized, with_other_numbers
from rushlight._model import Model
from rushlight._values import to_value

_WITHOUT_CACHE = ' For a model of Transformers, give kwargs={"use_cache": False}.'

Answer = dict[str, Any]
"""The leaves of a result, by name."""


class Comparison(NamedTuple):
    mismatch: str
    wrong: int
    elements: int
    place: list[int]
    actual: float
    expected: float
    error: float


@dataclass(frozen=True)
class Trial:
    call: Call
    answer: Answer
    occasion: str
    advice: str
    """For a file that passed the trials before this one."""
    continues: bool = False
    """It finds the state that the trial before left."""


def answers(module: nn.Module, calls: Sequence[Call]) -> list[Answer]:
    """To one call after another, from the module's present state."""
    with borrowed(module) as lent:
        return [_answer(call.copy().on(lent)) for call in calls]


def answer_and_ports(module: nn.Module, call: Call) -> tuple[Answer, list[str]]:
    with borrowed(module) as lent:
        result = call.copy().on(lent)
        return _answer(result), output_ports(result)


def takes(module: nn.Module, *calls: Call) -> bool:
    return _answers_if_any(module, calls) is not None


def make_trials(
    module: nn.Module, example: Call, answer: Answer, free: Mapping[Axis, FreeAxis]
) -> list[Trial]:
    advice = "If rounding explains it, raise the tolerance. Otherwise try another format."
    trials = [Trial(example, answer, "on the example", advice)]
    advice = (
        "Either the module has state that this file cannot hold, or its path depends on its "
        "inputs' values. A scripted .pt file keeps both."
    )
    for second in (with_other_numbers(example), example):
        if both := _answers_if_any(module, [example, second]):
            trials.append(Trial(second, both[1], "on a second call", advice, continues=True))
            break
    advice = (
        "The file is tied to the example's size, as by int() or an `if` on a shape. Try a larger "
        "example or another format, or name fewer axes in dynamic."
    )
    if free:
        other = resized(example, {axis: size for axis, (_, size) in free.items()})
        for call in (with_other_numbers(other), other):
            if found := _answers_if_any(module, [call]):
                trials.append(Trial(call, found[0], f"on {call}", advice))
                break
    return trials


def trials_at_one(module: nn.Module, example: Call, free: Mapping[Axis, FreeAxis]) -> list[Trial]:
    """With the free axes of each number cut to a size of one, where the module takes that."""
    found = []
    for number in sorted({axis.number for axis in free}):
        call = resized(example, {axis: 1 for axis in free if axis.number == number})
        if call.shapes() != example.shapes() and (given := _answers_if_any(module, [call])):
            found.append(Trial(call, given[0], f"on {call}", advice=""))
    return found


def is_random(module: nn.Module, first: Trial) -> bool:
    (again,) = answers(module, [first.call])
    pairs = zip(first.answer.values(), again.values(), strict=False)
    return any(_compare(a, b, 0).wrong for a, b in pairs)


def largest_error(
    model: Model, way: Way, trials: Sequence[Trial], tolerance: float | None
) -> float:
    """Raises an ExportError unless the model passes. With no tolerance, only shapes must agree."""
    largest = 0.0
    for trial in trials:
        if not trial.continues:
            session = model.session()
        call = arguments_for(model, way, trial.call)
        advice = "" if trial is trials[0] else f"\n{trial.advice}"
        try:
            result = session.call("forward", *call.args, **call.kwargs)
        except Error as error:
            raise ExportError(f"the file fails {trial.occasion}: {error}{advice}") from error
        ours = [leaf for _, leaf in leaves("", result)]
        expected = expected_of(way, trial.answer)
        if len(ours) != len(expected):
            raise ExportError(
                f"{trial.occasion}, the file gives {len(ours)} values, and the module "
                f"{len(expected)}.{advice}"
            )
        for actual, (name, wanted) in zip(ours, expected.items(), strict=True):
            found = _compare(actual, wanted, tolerance or 0)
            if found.mismatch or (found.wrong and tolerance is not None):
                raise ExportError(
                    f'{trial.occasion}, "{name}" is not the module\'s: {_describe(found)}.\n'
                    f"{trial.advice}"
                )
            largest = max(largest, found.error)
    return largest


def arguments_for(model: Model, way: Way, call: Call) -> Call:
    call = way.arguments(call.changed(lambda _, tensor: tensor.cpu()))
    if not way.tensors_only:
        return call
    # An ONNX file may lack the inputs that nothing reads.
    return Call({port.name: call.values[port.name] for port in model.inputs})


def expected_of(way: Way, answer: Answer) -> Answer:
    return {name: v for name, v in answer.items() if isinstance(v, Tensor) or not way.tensors_only}


def _answer(result: Any) -> Answer:
    answer = {}
    for name, leaf in leaves("output", result):
        if not isinstance(leaf, Tensor | bool | int | float | str):
            kind = type(leaf).__name__
            raise ExportError(
                f'The module\'s "{name}" is a {kind}, which no file can return. '
                "Have it return tensors and numbers, in tuples, lists and dicts."
                + (_WITHOUT_CACHE if kind.endswith("Cache") else "")
            )
        if isinstance(leaf, Tensor) and leaf.is_complex():
            raise ExportError(
                f'The module\'s "{name}" is complex, which no file can return. Have it return '
                "torch.view_as_real of that."
            )
        # It may be a buffer that the next call changes.
        answer[name] = leaf.to("cpu", copy=True) if isinstance(leaf, Tensor) else leaf
    return answer


def _answers_if_any(module: nn.Module, calls: Sequence[Call]) -> list[Answer] | None:
    try:
        return answers(module, calls)
    except Exception:  # The module's own, for inputs that it does not take.
        return None


def _compare(actual: Any, expected: Any, tolerance: float) -> Comparison:
    # A trace makes tensors of the numbers in a result.
    a, b = (v if isinstance(v, Tensor) else np.asarray(v) for v in (actual, expected))
    return Comparison(*_core.compare(to_value(a, "A result"), to_value(b, "A result"), tolerance))


def _describe(found: Comparison) -> str:
    return found.mismatch or (
        f"{found.wrong} of {found.elements} elements are off, the worst at {found.place}, with "
        f"{found.actual:.7g} against {found.expected:.7g}"
    )
