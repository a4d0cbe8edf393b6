"""Writes one model's files and PyTorch's answers. This runs under either release of PyTorch."""

import importlib
import pickle
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from torch.utils._pytree import tree_map_only

from bench import saving
from bench.accuracy import TOLERANCE, Array, relative_error
from bench.saving import Arguments
from bench.sweep.catalog import Entry, Note, Reference
from bench.sweep.subject import Subject

_CALLS = 2
_SEEDS = 12
_NUDGE = 1e-5
_STEADY = 5 * TOLERANCE
"""The most that an answer may move when its inputs are nudged."""
_LIVELY = 30 * TOLERANCE
"""The least by which the answers to different inputs must differ."""


def write(entry: Entry, formats: Sequence[str]) -> None:
    start = time.perf_counter()
    subject = _build(entry)
    if not entry.reference_path.exists():
        _store(entry.reference_path, _reference(entry, subject))
    reference = entry.reference()
    saver = saving.Saver(subject.network, saving.as_tensors(reference.calls[0]))
    for form in formats:
        _store(entry.note_path(form), _write(saver, form, entry.path(form), reference))
    print(f"{entry.name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)


def _build(entry: Entry) -> Subject:
    subject: Subject = importlib.import_module(entry.builder).build(entry)
    return subject


def _reference(entry: Entry, subject: Subject) -> Reference:
    """Passes over inputs whose answer rounding could decide, such as two boxes of equal score."""
    reference = Reference([], [])
    for seed in range(_SEEDS):
        call = saving.as_arrays(subject.draw(seed))
        answer = saving.run(subject.network, call)
        drift = relative_error(saving.run(subject.network, _nudged(call)), answer)
        if drift <= _STEADY and all(output.size for output in answer):
            reference.calls.append(call)
            reference.answers.append(answer)
        if len(reference.calls) == _CALLS:
            if relative_error(*reference.answers) < _LIVELY:
                raise RuntimeError(f"{entry.name} hardly depends on its input")
            return reference
    raise RuntimeError(f"{entry.name} has no steady answer, or an empty one")


def _nudged(call: Arguments) -> Arguments:
    generator = np.random.default_rng(0)

    def nudge(values: Array) -> Array:
        if values.dtype.kind != "f":
            return values
        return np.asarray(values * generator.normal(1, _NUDGE, values.shape).astype(values.dtype))

    nudged: Arguments = tree_map_only(np.ndarray, nudge, call)
    return nudged


def _write(saver: saving.Saver, form: str, path: Path, reference: Reference) -> Note:
    try:
        saver.save(form, path)
    except saving.CannotWriteError as error:
        return Note(failure=f"cannot write: {error}")
    try:
        answers = saving.answers(form, path, reference.calls)
    except Exception as error:
        return Note(failure=f"cannot run its own file: {saving.summary(error)}")
    agrees = max(map(relative_error, answers, reference.answers)) <= TOLERANCE
    return Note(answers=None if agrees else answers)


def _store(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_bytes(pickle.dumps(value))
    draft.replace(path)
