"""Times engines in turns, each in its own process: their thread pools clash, and some crash."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.accuracy import TOLERANCE, relative_error
from bench.catalog import MODEL_DIR, Model, read_arrays
from bench.engines import Engine
from bench.timing import Turn, medians_of_turns, take_turn, wait_until_idle

_CHATTER = MODEL_DIR / "engines.log"
"""Takes what the engines print, which would break the table."""
_MOST_ROUNDING = 1e-2
"""An answer further off than this is wrong, and not merely imprecise."""


@dataclass(frozen=True)
class Entrant:
    engine: Engine
    file: Path
    threads: int


@dataclass(frozen=True)
class Finish:
    seconds: float
    """For each run, or for each token."""
    error: float

    @property
    def imprecise(self) -> bool:
        return self.error > TOLERANCE


Outcome = Finish | str
"""A time, or in a word why there is none."""

_ways: list[Callable[[], object]] = []
"""Those of the one engine that a process of the race holds."""


def race(model: Model, entrants: Sequence[Entrant], seconds: float) -> Mapping[Entrant, Outcome]:
    """Checks each answer against PyTorch's, and times the right ones for `seconds` each."""
    outcomes: dict[Entrant, Outcome] = {}
    errors: dict[Entrant, float] = {}
    turns: list[tuple[Entrant, Turn]] = []
    with ExitStack() as processes:
        for entrant in entrants:
            context = multiprocessing.get_context("spawn")
            process = processes.enter_context(ProcessPoolExecutor(1, mp_context=context))
            try:
                errors[entrant], ways = process.submit(_enter, model, entrant).result()
            except Exception as error:
                print(f"{entrant.engine.title} on {model.name}: {error}"[:300], file=sys.stderr)
                outcomes[entrant] = "fails"
                continue
            if errors[entrant] > _MOST_ROUNDING:
                outcomes[entrant] = "wrong"
                continue
            turns += [(entrant, partial(_ask_for_turn, process, way)) for way in range(ways)]
        medians = medians_of_turns([turn for _, turn in turns], seconds * len(turns))
    # Of an engine's ways to run, the fastest is written last.
    for median, (entrant, _) in sorted(zip(medians, turns, strict=True), key=lambda x: -x[0]):
        outcomes[entrant] = Finish(median / (model.steps or 1), errors[entrant])
    return outcomes


def _ask_for_turn(process: ProcessPoolExecutor, way: int) -> list[float]:
    return process.submit(_turn, way).result()


def _enter(model: Model, entrant: Entrant) -> tuple[float, int]:
    """Returns the engine's error, and in how many ways it can run."""
    with _CHATTER.open("a") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    inputs = read_arrays(model.input_path)
    expected = list(read_arrays(model.expected_path).values())
    ways = entrant.engine.ways_to_run(entrant.file, entrant.threads, model.steps)
    _ways.extend(partial(run, inputs) for run in ways)
    error = max(relative_error(run(inputs), expected) for run in ways)
    wait_until_idle()
    return error, len(ways)


def _turn(way: int) -> list[float]:
    return take_turn(_ways[way])
