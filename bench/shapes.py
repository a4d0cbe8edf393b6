"""Measures what changing shapes cost: the time of a run at a new one, and memory over many."""

import argparse
import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from bench import machine
from bench.accuracy import Array
from bench.catalog import CONV_NETS, INPUT_NAME, PUBLISHED, TRANSFORMERS, Model, export_apart
from bench.engines import RUSHLIGHT
from bench.memory import in_fresh_process, resident_bytes
from bench.report import print_heading, print_row
from bench.timing import seconds_for

Size = tuple[int, int]

_EXPORTER = "dynamo"
_WARM_RUNS = 2
_CHECKPOINTS = (1, 100, 250, 500, 750, 1000)


@dataclass(frozen=True)
class Subject:
    title: str
    timed_range: str
    model: Model
    source: str
    inputs: Callable[[Size], dict[str, Array]]
    timed: Sequence[Size]
    """In growing order. The first only warms the process up."""
    many: Sequence[Size]
    """A thousand, of which the last is the largest."""

    @property
    def path(self) -> Path:
        return self.model.onnx_path(self.source, "dynamic")


def _tokens(size: Size) -> dict[str, Array]:
    return {
        "input_ids": np.random.default_rng(size).integers(30_000, size=size),
        "attention_mask": np.ones(size, np.int64),
        "token_type_ids": np.zeros(size, np.int64),
    }


def _picture(size: Size) -> dict[str, Array]:
    return {INPUT_NAME: np.random.default_rng(size).standard_normal((1, 3, *size), np.float32)}


SUBJECTS = {
    "minilm": Subject(
        "MiniLM",
        "16 to 256 tokens",
        TRANSFORMERS["minilm"],
        PUBLISHED,
        _tokens,
        timed=[(1, length) for length in range(13, 257, 3)],
        many=list(product(range(1, 6), range(1, 201))),
    ),
    "u2netp": Subject(
        "U-2-Netp",
        "160² to 320²",
        CONV_NETS["u2netp"],
        _EXPORTER,
        _picture,
        timed=[(side, side) for side in range(155, 321, 5)],
        many=list(product(range(64, 139, 3), range(64, 144, 2))),
    ),
}


def _new_and_warm(subject: Subject, sizes: Sequence[Size], threads: int) -> list[Sequence[float]]:
    """Each shape's first run, and the mean of the runs that follow it at once."""
    run = RUSHLIGHT.load(subject.path, threads)
    run(subject.inputs(subject.timed[0]))
    pairs: list[Sequence[float]] = []
    for inputs in map(subject.inputs, sizes):
        first, *rest = (seconds_for(run, inputs) for _ in range(1 + _WARM_RUNS))
        pairs.append((first, statistics.mean(rest)))
    return pairs


def _print_times(subjects: Sequence[Subject], thread_counts: Sequence[int]) -> None:
    figures = ["threads", "shapes", "new, ms", "warm, ms", "extra", "median extra"]
    print_heading(["model", "order"], figures)
    for subject, order, threads in product(subjects, ("growing", "shuffled"), thread_counts):
        sizes = subject.timed[1:] if order == "growing" else _shuffled(subject.timed[1:])
        pairs = in_fresh_process(_new_and_warm, subject, sizes, threads)
        new, warm = map(statistics.mean, zip(*pairs, strict=True))
        median = statistics.median(first / later for first, later in pairs)
        times = [f"{new * 1e3:.2f}", f"{warm * 1e3:.2f}"]
        extras = [f"{new / warm - 1:.1%}", f"{median - 1:.1%}"]
        label = f"{subject.title}, {subject.timed_range}"
        print_row([label, order, str(threads), str(len(pairs)), *times, *extras])


def _resident_at_checkpoints(subject: Subject, threads: int) -> list[int]:
    """The largest shape comes first, so that nothing after it has a reason to take more."""
    run = RUSHLIGHT.load(subject.path, threads)
    resident = []
    for count, size in enumerate([subject.many[-1], *_shuffled(subject.many[:-1])], start=1):
        run(subject.inputs(size))
        if count in _CHECKPOINTS:
            resident.append(resident_bytes())
    return resident


def _print_memory(subjects: Sequence[Subject], threads: int) -> None:
    print_heading(["resident MB after so many shapes"], [f"{count:,}" for count in _CHECKPOINTS])
    for subject in subjects:
        resident = in_fresh_process(_resident_at_checkpoints, subject, threads)
        print_row([subject.title, *(f"{size / 1e6:.1f}" for size in resident)])


def _shuffled(sizes: Sequence[Size]) -> list[Size]:
    return random.Random(0).sample(sizes, len(sizes))


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.shapes", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=SUBJECTS, default=list(SUBJECTS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], help="default: 1 2")
    parser.add_argument("--only", choices=("time", "memory"), help="default: both")
    arguments = parser.parse_args(argv)

    export_apart(arguments.models, _EXPORTER, "dynamic")
    subjects = [SUBJECTS[name] for name in arguments.models]
    print(f"Rushlight {RUSHLIGHT.module().__version__} on {machine.describe()}.")
    if arguments.only != "memory":
        print("\nA run at a never-seen shape, beside warm runs at that shape. Times are means.\n")
        _print_times(subjects, arguments.threads)
    if arguments.only != "time":
        print()
        _print_memory(subjects, max(arguments.threads))


if __name__ == "__main__":
    main()
