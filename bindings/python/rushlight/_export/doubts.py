"""Where a file that passed its trials may still part from its module."""

from collections.abc import Mapping

from torch import nn

from rushlight._errors import ExportError
from rushlight._export import trials
from rushlight._export.calls import Call
from rushlight._export.formats import Subject, Way
from rushlight._export.state import borrowed
from rushlight._model import Model


def about_counters(module: nn.Module, example: Call) -> list[str]:
    """Only a script keeps an attribute that counts calls, which may not show for many of them."""
    try:
        with borrowed(module) as lent:
            # The first call may fill a cache.
            example.copy().on(lent)
            before = _counts(lent)
            example.copy().on(lent)
            after = _counts(lent)
    except Exception:  # The module's own, if it takes no second call.
        return []
    if not (names := [f'"{name}"' for name in after if after[name] != before.get(name)]):
        return []
    return [
        f"The module changes {', '.join(names)} from call to call, and the file does not. If its "
        "answers depend on that, keep the state in a buffer, or export a scripted .pt file."
    ]


def about_sizes_of_one(
    model: Model, way: Way, subject: Subject, tolerance: float | None
) -> list[str]:
    """torch.export takes every free size to be over one, and leaves no guard to say so."""
    for trial in trials.trials_at_one(subject.module, subject.example, subject.free):
        try:
            trials.largest_error(model, way, [trial], tolerance)
        except ExportError as error:
            # A file that refuses the call has a cause, and misleads nobody.
            if error.__cause__ is None:
                return [
                    f"The file is wrong for a size of one: {str(error).strip()} torch.export keeps "
                    "only the path of larger sizes, through squeeze() or an `if` on a shape. "
                    "Export that size apart, or as a scripted .pt file."
                ]
    return []


def _counts(module: nn.Module) -> Mapping[str, object]:
    """The numbers among the attributes, and the lengths of the lists."""
    return {
        f"{path}.{name}".lstrip("."): len(value) if isinstance(value, list) else repr(value)
        for path, part in module.named_modules()
        for name, value in vars(part).items()
        if isinstance(value, int | float | list)
    }
