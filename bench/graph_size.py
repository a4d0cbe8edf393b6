"""Measures how the time to load a graph, and to plan it, grows with its number of nodes."""

import argparse
import sys
import time
from collections.abc import Sequence

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

import rushlight
from bench import graphs, machine
from bench.accuracy import TOLERANCE, Array, relative_error
from bench.report import print_heading, print_row
from bench.timing import seconds_for

_SIZES = (500, 5_000, 12_500, 25_000, 50_000)
_REPEATS = 3


def _inputs(graph: onnx.ModelProto, rows: int) -> dict[str, Array]:
    random = np.random.default_rng(rows)
    return {
        port.name: random.random((rows, graphs.WIDTH), np.float32) for port in graph.graph.input
    }


def _check(form: str, nodes: int) -> None:
    graph = graphs.make(form, nodes)
    inputs = _inputs(graph, 3)
    expected = [np.asarray(output) for output in ReferenceEvaluator(graph).run(None, inputs)]
    error = relative_error(rushlight.load(graph.SerializeToString()).run(inputs), expected)
    if error > TOLERANCE:
        sys.exit(f"{form}: off by {error:.1e} from ONNX's reference. A wrong answer is not timed.")


def _times(graph: onnx.ModelProto) -> list[float]:
    """Of loading, the first run, a run at another shape and a warm run."""
    content = graph.SerializeToString()
    first, other = _inputs(graph, 3), _inputs(graph, 2)
    start = time.perf_counter()
    model = rushlight.load(content, threads=1)
    loading = time.perf_counter() - start
    return [loading, *(seconds_for(model.run, inputs) for inputs in (first, other, other))]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.graph_size", description=__doc__)
    parser.add_argument("--forms", nargs="+", choices=graphs.FORMS, default=list(graphs.FORMS))
    parser.add_argument("--nodes", nargs="+", type=int, default=_SIZES, help="default: %(default)s")
    arguments = parser.parse_args(argv)

    print(f"Rushlight {rushlight.__version__} on {machine.describe()}.")
    print(f"Microseconds for each node, on one thread: the least of {_REPEATS} tries.\n")
    print_heading(["form"], ["nodes", "load", "first run", "new shape", "warm run"])
    for form in arguments.forms:
        _check(form, min(arguments.nodes))
        for nodes in arguments.nodes:
            graph = graphs.make(form, nodes)
            least = np.min([_times(graph) for _ in range(_REPEATS)], axis=0)
            each = least / len(graph.graph.node)
            print_row([form, f"{nodes:,}", *(f"{seconds * 1e6:.2f}" for seconds in each)])


if __name__ == "__main__":
    main()
