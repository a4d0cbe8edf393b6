"""Checks Rushlight and ONNX Runtime against PyTorch, then prints their latency and peak memory."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from itertools import islice, product
from pathlib import Path

from bench import machine
from bench.accuracy import TOLERANCE, relative_error
from bench.catalog import EXPORTERS, MODELS, Model, export_apart, read_arrays
from bench.engines import ENGINES
from bench.memory import peak_growth
from bench.options import timing_parser
from bench.report import print_heading, print_row
from bench.timing import interleaved_medians


def _latency_cells(model: Model, path: Path, threads: int, seconds: float) -> list[str]:
    inputs = read_arrays(model.input_path)
    expected = list(read_arrays(model.expected_path).values())

    ways = [engine.ways_to_run(path, threads, model.steps) for engine in ENGINES]
    for engine, its_ways in zip(ENGINES, ways, strict=True):
        error = max(relative_error(run(inputs), expected) for run in its_ways)
        if error > TOLERANCE:
            sys.exit(
                f"{path.name}: {engine.title} differs from PyTorch by {error:.1e} of an output's "
                f"largest magnitude, where {TOLERANCE:.0e} is allowed. A wrong answer is not timed."
            )
    rivals = [partial(run, inputs) for its_ways in ways for run in its_ways]
    medians = iter(interleaved_medians(rivals, seconds))
    ours, theirs = (min(islice(medians, len(its_ways))) / (model.steps or 1) for its_ways in ways)
    return [f"{ours * 1e3:.2f}", f"{theirs * 1e3:.2f}", f"{theirs / ours:.2f}"]


def _memory_cells(model: Model, path: Path, threads: int) -> list[str]:
    return [f"{peak_growth(engine, model, path, threads) / 1e6:.1f}" for engine in ENGINES]


def _print_heading(exporter: str, *, memory: bool) -> None:
    versions = " and ".join(f"{e.title} {e.module().__version__}" for e in ENGINES)
    print(f"{versions} on {machine.describe()}.")
    print(f"Float32, batch 1, PyTorch's {exporter} exporter unless stated. Times are medians.\n")
    figures = ["threads", *(f"{engine.title}, ms" for engine in ENGINES), "speed-up"]
    if memory:
        figures += [f"{engine.title}, peak MB" for engine in ENGINES]
    print_heading(["model"], figures)


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = timing_parser("bench.compare", __doc__)
    parser.add_argument("--exporter", choices=EXPORTERS, default="dynamo", help="default: dynamo")
    parser.add_argument("--no-memory", dest="memory", action="store_false", help="only latency")
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> None:
    arguments = _parse(argv)
    export_apart(arguments.models, arguments.exporter)
    _print_heading(arguments.exporter, memory=arguments.memory)
    for model in (MODELS[name] for name in arguments.models):
        for source, threads in product(model.sources([arguments.exporter]), arguments.threads):
            path = model.onnx_path(source, model.sizing)
            cells = _latency_cells(model, path, threads, arguments.seconds)
            if arguments.memory:
                cells += _memory_cells(model, path, threads)
            note = "" if source == arguments.exporter else f" ({source})"
            print_row([model.label + note, str(threads), *cells])


if __name__ == "__main__":
    main()
