"""The engines under comparison, behind one interface."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from bench.accuracy import Array

Runner = Callable[[dict[str, Array]], list[Array]]


@dataclass(frozen=True)
class Engine:
    title: str
    package: str
    loader: Callable[[ModuleType, Path, int], Runner]

    def module(self) -> ModuleType:
        """Imports on demand, so that a process that measures memory holds one engine only."""
        return importlib.import_module(self.package)

    def load(self, path: Path, threads: int) -> Runner:
        return self.loader(self.module(), path, threads)


def _load_rushlight(rushlight: ModuleType, path: Path, threads: int) -> Runner:
    run: Runner = rushlight.load(path, threads=threads).run
    return run


def _load_onnxruntime(onnxruntime: ModuleType, path: Path, threads: int) -> Runner:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)


RUSHLIGHT = Engine("Rushlight", "rushlight", _load_rushlight)
ONNX_RUNTIME = Engine("ONNX Runtime", "onnxruntime", _load_onnxruntime)
ENGINES = (RUSHLIGHT, ONNX_RUNTIME)
