"""MNN, through its Module interface."""

import importlib
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import onnx

from bench.accuracy import Array
from bench.catalog import Model
from bench.decoding import Runner, Step, by_hand
from bench.engines import Engine
from bench.peers.peer import Converter, Peer


def _convert(_model: Model, source: Path, target: Path) -> None:
    # The package's mnnconvert command calls this too, but also installs and sends usage reports.
    tools = importlib.import_module("_tools")
    tools.mnnconvert(
        ["mnnconvert", "-f", "ONNX", "--modelFile", str(source), "--MNNModel", str(target)]
    )
    graph = onnx.load(source, load_external_data=False).graph
    lines = (" ".join(port.name for port in ports) for ports in (graph.input, graph.output))
    target.with_suffix(".ports").write_text("\n".join(lines))


def _open(mnn: ModuleType, path: Path, threads: int) -> Any:
    inputs, outputs = (line.split() for line in path.with_suffix(".ports").read_text().splitlines())
    settings = {"backend": "CPU", "precision": "high", "numThread": threads}
    runtime = mnn.nn.create_runtime_manager((settings,))
    module = mnn.nn.load_module_from_file(str(path), inputs, outputs, runtime_manager=runtime)
    return mnn.expr, module, inputs, outputs, runtime


def _runner(opened: Any) -> Runner:
    expr, module, inputs, *_ = opened

    def variable(array: Array) -> Any:
        if array.dtype == np.int64:
            return expr.const(array.astype(np.int32), array.shape, expr.NCHW, expr.int)
        return expr.const(array, array.shape, expr.NCHW, expr.float)

    def run(feeds: dict[str, Array]) -> list[Array]:
        results = module.forward([variable(feeds[name]) for name in inputs])
        return [np.array(expr.convert(result, expr.NCHW).read()) for result in results]

    return run


def _stepper(opened: Any) -> Step:
    return by_hand(_runner(opened), opened[3])


PEER = Peer(
    Engine("MNN", "MNN", _open, _runner, (_stepper,)),
    "MNN",
    Converter(_convert, ".mnn", reads_onnx=True),
)
