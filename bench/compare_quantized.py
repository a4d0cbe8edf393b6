"""Times quantised models in Rushlight and ONNX Runtime, beside each one's error and size."""

import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np

from bench import machine
from bench.accuracy import Array
from bench.catalog import EVERY_MODEL, ROOT, read_arrays
from bench.decoding import Runner
from bench.engines import ENGINES, EXACT_ONNX_RUNTIME, RUSHLIGHT
from bench.options import timing_parser
from bench.quantized import QUANTIZED, Quantized
from bench.report import print_heading, print_row
from bench.timing import interleaved_medians

_MOST_EXCESS = 1.25
"""Our error from the float original, as a multiple of the peer's in its exact mode."""


def _answer(entry: Quantized, outputs: list[Array]) -> Array:
    """A decoder's later steps depend on the tokens that it chose."""
    return outputs[0][:, 0] if entry.model.steps else outputs[0]


def _error(entry: Quantized, run: Runner) -> float:
    """The root mean square of the difference from the float original, as a share of that one's."""
    expected = _answer(entry, list(read_arrays(entry.model.expected_path).values()))
    actual = _answer(entry, run(read_arrays(entry.model.input_path)))
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


def _cells(entry: Quantized, threads: int, seconds: float) -> list[str]:
    steps = entry.model.steps
    engines = (*ENGINES, EXACT_ONNX_RUNTIME)
    ways = [engine.ways_to_run(entry.path, threads, steps) for engine in engines]
    ours, theirs, exact = (_error(entry, its_ways[0]) for its_ways in ways)
    if not ours <= _MOST_EXCESS * exact:
        sys.exit(
            f"{entry.path.name}: Rushlight is {ours:.1%} from the float original, and ONNX Runtime "
            f"{exact:.1%}. A wrong answer is not timed."
        )
    saturates = theirs != exact
    ways = ways if saturates else ways[:2]
    inputs = read_arrays(entry.model.input_path)
    rivals = [partial(run, inputs) for its_ways in ways for run in its_ways]
    medians = iter(interleaved_medians(rivals, seconds))
    times = [min(islice(medians, len(its_ways))) / (steps or 1) * 1e3 for its_ways in ways]
    peers = range(1, len(ways))
    return [
        f"{times[0]:.2f}",
        " / ".join(f"{times[peer]:.2f}" for peer in peers),
        " / ".join(f"{times[peer] / times[0]:.2f}" for peer in peers),
        f"{ours:.1%}",
        " / ".join(f"{error:.1%}" for error in (theirs, exact)[: len(peers)]),
    ]


def _size_cells(entry: Quantized) -> list[str]:
    sizes = (entry.path.stat().st_size, RUSHLIGHT.open(entry.path, 1).weight_bytes)
    return [f"{size / 1e6:.1f}" for size in sizes]


def main(argv: Sequence[str] | None = None) -> None:
    arguments = timing_parser("bench.compare_quantized", __doc__, EVERY_MODEL).parse_args(argv)
    entries = [entry for entry in QUANTIZED if entry.model.name in arguments.models]
    if not entries:
        return
    # In another process, to keep PyTorch's threads out of this one.
    names = dict.fromkeys(entry.model.name for entry in entries)
    export = [sys.executable, "-m", "bench.export_quantized", "--models", *names]
    subprocess.run(export, cwd=ROOT, check=True)
    print(f"\nQuantised models on {machine.describe()}. Errors are from the float original.")
    print("Where ONNX Runtime's sums saturate, its exact mode's figure follows a stroke.\n")
    times = [f"{engine.title}, ms" for engine in ENGINES]
    errors = [f"{engine.title}, error" for engine in ENGINES]
    print_heading(
        ["model", "form"], ["threads", *times, "speed-up", *errors, "file, MB", "in memory, MB"]
    )
    for entry in entries:
        sizes = _size_cells(entry)
        for threads in arguments.threads:
            cells = _cells(entry, threads, arguments.seconds)
            print_row([entry.model.label, entry.method.value, str(threads), *cells, *sizes])


if __name__ == "__main__":
    main()
