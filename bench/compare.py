"""Checks Rushlight and ONNX Runtime against PyTorch, then prints their latency and peak memory."""

import argparse
import subprocess
import sys
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from bench import machine
from bench.accuracy import TOLERANCE, relative_error
from bench.catalog import EXPORTERS, INPUT_NAME, MODELS, ROOT, Model
from bench.engines import ENGINES
from bench.memory import peak_growth
from bench.timing import interleaved_medians

_SIZING = "fixed"


def _export(models: Sequence[str], exporter: str) -> None:
    """Uses another process, to keep PyTorch's threads and memory out of this one."""
    choice = ["--models", *models, "--exporters", exporter, "--sizings", _SIZING]
    subprocess.run([sys.executable, "-m", "bench.export", *choice], cwd=ROOT, check=True)


def _latency_cells(model: Model, exporter: str, threads: int, seconds: float) -> list[str]:
    path = model.onnx_path(exporter, _SIZING)
    inputs = {INPUT_NAME: np.load(model.input_path)}
    with np.load(model.expected_path) as saved:
        expected = [saved[name] for name in model.outputs]

    rivals = [partial(engine.load(path, threads), inputs) for engine in ENGINES]
    for engine, run in zip(ENGINES, rivals, strict=True):
        error = relative_error(run(), expected)
        if error > TOLERANCE:
            sys.exit(
                f"{path.name}: {engine.title} differs from PyTorch by {error:.1e} of an output's "
                f"largest magnitude, where {TOLERANCE:.0e} is allowed. A wrong answer is not timed."
            )
    ours, theirs = interleaved_medians(rivals, seconds)
    return [f"{ours * 1e3:.2f}", f"{theirs * 1e3:.2f}", f"{theirs / ours:.2f}"]


def _memory_cells(model: Model, exporter: str, threads: int) -> list[str]:
    path = model.onnx_path(exporter, _SIZING)
    return [f"{peak_growth(e, path, model.input_path, threads) / 1e6:.1f}" for e in ENGINES]


def _print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _print_heading(exporter: str, *, memory: bool) -> None:
    versions = " and ".join(f"{e.title} {e.module().__version__}" for e in ENGINES)
    print(f"{versions} on {machine.describe()}.")
    print(f"Float32, batch 1, files from PyTorch's {exporter} exporter. Times are medians.\n")
    figures = ["threads", *(f"{engine.title}, ms" for engine in ENGINES), "speed-up"]
    if memory:
        figures += [f"{engine.title}, peak MB" for engine in ENGINES]
    _print_row(["model", *figures])
    _print_row(["---", *("---:" for _ in figures)])


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.compare", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], help="default: 1 2")
    parser.add_argument("--seconds", type=float, default=8, help="to time each row (default: 8)")
    parser.add_argument("--exporter", choices=EXPORTERS, default="dynamo", help="default: dynamo")
    parser.add_argument("--no-memory", dest="memory", action="store_false", help="only latency")
    arguments = parser.parse_args(argv)
    if min(arguments.threads) < 1:
        parser.error("--threads must be at least 1: each engine reads 0 in its own way")
    return arguments


def main(argv: Sequence[str] | None = None) -> None:
    arguments = _parse(argv)
    _export(arguments.models, arguments.exporter)
    _print_heading(arguments.exporter, memory=arguments.memory)
    for model in (MODELS[name] for name in arguments.models):
        for threads in arguments.threads:
            cells = _latency_cells(model, arguments.exporter, threads, arguments.seconds)
            if arguments.memory:
                cells += _memory_cells(model, arguments.exporter, threads)
            _print_row([f"{model.title}, {model.side}²", str(threads), *cells])


if __name__ == "__main__":
    main()
