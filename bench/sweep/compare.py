"""Runs the sweep's files in Rushlight, and prints the table. Needs no PyTorch.

Exits with 1 if an answer is wrong, if a case crashes or hangs, or if under 95% match.
"""

import argparse
import multiprocessing
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from multiprocessing.connection import Connection

import numpy as np

import rushlight
from bench.accuracy import TOLERANCE, Array, relative_error
from bench.formats import arrays
from bench.report import print_heading, print_row
from bench.sweep.catalog import Entry, add_choices, chosen

_LEAST_SHARE = 0.95
_PATIENCE_SECONDS = 600
_CALLS = (0, 1, 0)
"""The first call is recorded. The others replay the recording, or find that it does not apply."""


class Verdict(Enum):
    MATCHES = "✓"
    MATCHES_FILE = "✓*"
    UNWRITTEN = "n/a"
    REFUSED = "refused"
    WRONG = "WRONG"
    CRASHED = "CRASHED"


_LEGEND = {
    Verdict.MATCHES: f"within {TOLERANCE:.0e} of eager PyTorch",
    Verdict.MATCHES_FILE: "as PyTorch runs the file, which there too differs from eager",
    Verdict.UNWRITTEN: "PyTorch cannot write the file, or cannot run what it wrote",
    Verdict.REFUSED: "an error from Rushlight",
    Verdict.WRONG: "another answer than PyTorch's",
    Verdict.CRASHED: "a crash or a hang",
}


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    detail: str


def _judge(entry: Entry, form: str, threads: int) -> Outcome:
    reference, note = entry.reference(), entry.note(form)
    try:
        model = rushlight.load(entry.path(form), threads=threads)
        results = [arrays(model(*reference.calls[index])) for index in _CALLS]
    except rushlight.Error as error:
        return Outcome(Verdict.REFUSED, str(error))
    error_from_eager = _worst_error(results, reference.answers)
    if error_from_eager <= TOLERANCE:
        return Outcome(Verdict.MATCHES, f"off by {error_from_eager:.1e}")
    off = _worst_error(results, note.answers) if note.answers else error_from_eager
    return Outcome(Verdict.MATCHES_FILE if off <= TOLERANCE else Verdict.WRONG, f"off by {off:.1e}")


def _worst_error(results: list[list[Array]], answers: list[list[Array]]) -> float:
    return max(
        _error(result, answers[index]) for result, index in zip(results, _CALLS, strict=True)
    )


def _error(result: list[Array], answer: list[Array]) -> float:
    """Types must be the same, and whole numbers equal."""
    if [output.dtype for output in result] != [output.dtype for output in answer]:
        return np.inf
    whole = (pair for pair in zip(result, answer, strict=True) if pair[1].dtype.kind != "f")
    return relative_error(result, answer) if all(np.array_equal(*p) for p in whole) else np.inf


def _send_judgement(pipe: Connection, entry: Entry, form: str, threads: int) -> None:
    pipe.send(_judge(entry, form, threads))


def _outcome(entry: Entry, form: str, threads: int) -> Outcome:
    """Judges in a process of its own, so that the sweep outlives a crash."""
    if not entry.note_path(form).exists():
        sys.exit(f"{entry.path(form)} is not exported. Run `python -m bench.sweep.export` first.")
    if failure := entry.note(form).failure:
        return Outcome(Verdict.UNWRITTEN, failure)
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_send_judgement, args=(sender, entry, form, threads))
    process.start()
    sender.close()
    try:
        if not receiver.poll(_PATIENCE_SECONDS):
            process.kill()
        outcome: Outcome = receiver.recv()
    except EOFError:
        process.join()
        return Outcome(Verdict.CRASHED, f"ended with status {process.exitcode}")
    process.join()
    return outcome


def _summarize(counts: Counter[Verdict]) -> bool:
    """Returns whether the sweep passes."""
    print()
    print_heading(["mark", "meaning"], ["files"])
    for verdict, meaning in _LEGEND.items():
        print_row([verdict.value, meaning, str(counts[verdict])])
    written = counts.total() - counts[Verdict.UNWRITTEN]
    matched = counts[Verdict.MATCHES] + counts[Verdict.MATCHES_FILE]
    print(f"\n{matched} of {written} files match.")
    return matched >= _LEAST_SHARE * written and matched + counts[Verdict.REFUSED] == written


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.sweep.compare", description=__doc__)
    add_choices(parser)
    parser.add_argument("--threads", type=int, default=1, help="default: 1")
    parser.add_argument(
        "--verbose", action="store_true", help="explain every cell, not only faults"
    )
    arguments = parser.parse_args(argv)
    counts: Counter[Verdict] = Counter()
    print_heading(["group", "model"], arguments.formats)
    for entry in chosen(arguments):
        row = {form: _outcome(entry, form, arguments.threads) for form in arguments.formats}
        counts.update(outcome.verdict for outcome in row.values())
        print_row([entry.group, entry.name, *(outcome.verdict.value for outcome in row.values())])
        for form, outcome in row.items():
            is_fault = outcome.verdict in (Verdict.REFUSED, Verdict.WRONG, Verdict.CRASHED)
            if is_fault or arguments.verbose:
                print(f"{entry.name}, {form}: {outcome.detail}", file=sys.stderr)
    sys.exit(0 if _summarize(counts) else 1)


if __name__ == "__main__":
    main()
